// Finds items by their words, and puts first those that the query names exactly.

const AUDIT_ID = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/i;

/** Each field lies between two line ends, which tells a whole field from a part of one. */
function wordsOf(fields) {
  return `\n${fields.join("\n")}\n`.toLowerCase();
}

class Query {
  /** Takes words as they are copied from a log, a terminal or this page. */
  constructor(text, folder) {
    const bare = (word) =>
      citation(word.replace(/(?<=.)[:,;]$/, "").replace(/^(url|audit-?id|user-?agent)[:=]/, "").replace(/^["[](.+)["\]]$/, "$1"), folder.toLowerCase())
        .replace(/^…(?=\/)/, "")
        // The log gives a URL without its host and query.
        .replace(/^https?:\/\/[^/]*(?=\/)/, "")
        .replace(/^(\/[^?]*)\?.*/, "$1");
    const lower = text.toLowerCase();
    // The rest of a block's line is not kept in the words, and its number is enough.
    this.words = /trace\[\d+\]/.exec(lower) ?? lower.split(/\s+/).map(bare).filter(Boolean);
  }

  /** The items that have every word. */
  among(items) {
    return this.words.reduce((found, word) => found.filter((item) => (item.words ??= operationWords(item)).includes(word)), items);
  }

  /** `worker-1` also finds `worker-10`, and `etcd.log:15` line 152. The order is kept otherwise. */
  ranked(items) {
    const [field, exact, others] = [`\n${this.words.join(" ")}\n`, [], []];
    for (const item of items) (item.words.includes(field) ? exact : others).push(item);
    return exact.concat(others);
  }
}
