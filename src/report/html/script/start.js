// Brings each cluster to life, at the view that the address holds.

// On a phone, what to do would push the chart off the first screen.
if (matchMedia("(max-width: 40rem)").matches) for (const next of document.querySelectorAll(".advice details")) next.open = false;

const explorers = [];
const articles = document.querySelectorAll("article");
for (const article of articles) {
  const data = JSON.parse(article.querySelector("script").textContent);
  const address = new Address(explorers.length + 1, articles.length === 1);
  explorers.push(new Explorer(article, data, new Items(data, await unpack(data.rows)), address));
}
listenToKeys(explorers);

function revealView() {
  const isSet = ({ view }) => Object.values(view).some(Boolean);
  (explorers.find(({ address }) => address.isCurrent) ?? explorers.find(({ view }) => view.open) ?? explorers.find(isSet))?.revealView();
}
revealView();
addEventListener("popstate", ({ state }) => {
  for (const explorer of explorers) explorer.followAddress();
  // The browser knows where the page was scrolled to in its own history, but not for a pasted link.
  if (!state) revealView();
});

// Following a link to a cluster would replace the views in the address.
for (const [index, link] of document.querySelectorAll("nav a").entries()) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const { article, address, view } = explorers[index];
    address.write(view);
    article.querySelector(".jumps button").focus({ preventScroll: true });
    article.scrollIntoView();
  });
}
