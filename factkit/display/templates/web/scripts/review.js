// The results, what the reviewer has done to them, and which of them are asked for.

const page = JSON.parse(byId("data").textContent);
const review = { items: [], filter: "ALL", search: "", order: page.served ? "newest" : "attention" };
const scope = page.served ? location.pathname : page.id;
const owners = new WeakMap(); // From a check to its item.
const searchable = new WeakMap();

const FILTERS = {
  ALL: () => true,
  ...Object.fromEntries(Object.keys(STATES).map((state) => [state, (check) => stateOf(check) === state])),
  REVIEWED: (check) => Boolean(check.correction),
};

const allChecks = () => review.items.flatMap((item) => item.checks);
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function adopt(items) {
  for (const item of items) {
    review.items.push(item);
    for (const check of item.checks) owners.set(check, item);
  }
}

// A saved page holds its own results, so only corrections are stored for it.
async function loadReview() {
  const own = () =>
    structuredClone(page.items).map((item, position) => ({ added: 0, ...item, key: position }));
  review.items = [];
  adopt(page.served ? await storage.read("items", [scope]) : own());
  const byKey = new Map(review.items.map((item) => [item.key, item]));
  for (const { key, position, label } of await storage.read("corrections", [scope])) {
    if (byKey.has(key)) byKey.get(key).checks[position].correction = label;
  }
}

let serial = 0;

// `added` is when they were asked for. The keys sort in order of arrival.
function addItems(items, added, details = {}) {
  for (const item of items) {
    const key = `${Date.now()}-${String((serial += 1)).padStart(7, "0")}-${Math.random()}`;
    Object.assign(item, details, { key, added, model: page.model });
  }
  adopt(items);
  return storage.write(
    "items",
    items.map((item) => [[scope, item.key], item]),
  );
}

// A label of null takes the correction back.
function correct(check, label) {
  const { key, checks } = owners.get(check);
  const position = checks.indexOf(check);
  check.correction = label;
  return storage.write("corrections", [[[scope, key, position], { key, position, label }]]);
}

const forget = (key) => Promise.all(["items", "corrections"].map((name) => storage.remove(name, key)));

function removeItem(item) {
  review.items = review.items.filter((other) => other !== item);
  return forget([scope, item.key]);
}

async function clearReview() {
  await forget([scope]);
  await loadReview();
}

function wordsOf(check) {
  if (!searchable.has(check)) {
    const quoted = check.sources.flatMap((source) => [
      source.place,
      source.title,
      ...source.quotes.map((q) => q.text),
    ]);
    searchable.set(check, folded([check.id, check.claim, check.text, ...quoted].join(" ")));
  }
  return searchable.get(check);
}

// Each item that has a check to show, in order, with those checks.
function matchingItems() {
  const words = folded(review.search).split(/\s+/).filter(Boolean);
  const matches = (check) =>
    FILTERS[review.filter](check) && words.every((word) => wordsOf(check).includes(word));
  const found = review.items.map((item) => ({ item, checks: item.checks.filter(matches) }));
  const rank = {
    attention: ({ checks }) => checks.reduce((least, check) => Math.min(least, urgency(check)), Infinity),
    given: ({ item }) => item.added,
    newest: ({ item }) => -item.added,
  }[review.order];
  const ranked = found
    .filter(({ checks }) => checks.length)
    .map((entry) => ({ ...entry, rank: rank(entry) }));
  return ranked.sort((a, b) => a.rank - b.rank);
}
