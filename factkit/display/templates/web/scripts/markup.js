// Building an answer or a source from its tree of text and tags.

const TAGS = new Set(
  "p span br hr strong em code pre mark blockquote ul ol li table thead tbody tr th td".split(" "),
);
const HEADINGS = { h1: "h4", h2: "h4", h3: "h5", h4: "h5", h5: "h6", h6: "h6" }; // Under the page's own.
const STANCES = { supports: "SUPPORTS", refutes: "REFUTES", related: "RELATED" };

// `tie` is given each element that shows a check, with that check's position.
function build(node, tie) {
  if (typeof node === "string") return node;
  const tag = TAGS.has(node.tag) ? node.tag : (HEADINGS[node.tag] ?? "span");
  const attributes = { start: node.start, "data-label": STANCES[node.stance] };
  const element = make(
    tag,
    attributes,
    node.children.map((child) => build(child, tie)),
  );
  if (node.check != null) tie(element, node.check);
  if (tag !== "table") return element;
  // A table that scrolls needs a stop for the keyboard. In an answer, its rows are such stops.
  return make(
    "div",
    tie ? { class: "scroll" } : { class: "scroll", tabindex: 0, role: "group", "aria-label": "Table" },
    element,
  );
}
