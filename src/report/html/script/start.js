// Brings each cluster to life, at the view that the address holds.

const explorers = [];
for (const article of document.querySelectorAll("article")) {
  const data = JSON.parse(article.querySelector("script").textContent);
  explorers.push(new Explorer(article, data, new Items(data, await unpack(data.rows)), new Address(explorers.length + 1)));
}
listenToKeys(explorers);

const revealView = () => explorers.some((explorer) => explorer.revealView());
revealView();
addEventListener("popstate", ({ state }) => {
  for (const explorer of explorers) explorer.followAddress();
  // The browser knows where the page was scrolled to in its own history, but not for a pasted link.
  if (!state) revealView();
});

// Following a link to a cluster would replace the views in the address.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const article = document.querySelector(link.hash);
    article.querySelector(".jumps button").focus({ preventScroll: true });
    article.scrollIntoView();
  });
}
