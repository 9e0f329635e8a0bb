"use strict";
const LISTED = 100, DRAWN = 16;
const byId = (id) => document.getElementById(id);
const { nodes, edges } = JSON.parse(byId("graph").textContent);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

nodes.forEach((node, number) => {
  Object.assign(node, { number, edges: [], keys: [node.id, ...node.names].map(folded) });
});
for (const edge of edges) {
  for (const end of new Set([edge.head, edge.tail])) nodes[end].edges.push(edge);
}
const ranked = [...nodes].sort((a, b) => b.edges.length - a.edges.length);

// Strings among the children become text nodes, so that no name can be markup.
function make(tag, attributes = {}, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const link = (node) => make("a", { href: `#${node.number}` }, node.names[0]);
const aside = (text, tag = "span") => make(tag, { class: "aside" }, text);

// A long list grows when asked to, so that a large graph opens at once.
function list(parent, items, shown) {
  parent.append(...items.slice(0, LISTED).map(shown));
  if (items.length <= LISTED) return;
  const more = make("button", {}, `Show more (${(items.length - LISTED).toLocaleString("en")} left)`);
  more.onclick = () => { more.remove(); list(parent, items.slice(LISTED), shown); };
  parent.append(more);
}

function search() {
  const query = folded(byId("search").value.trim());
  const found = ranked.filter((node) => node.keys.some((key) => key.includes(query)));
  found.sort((a, b) => b.keys.includes(query) - a.keys.includes(query));
  byId("results").replaceChildren(found.length ? "" : aside("Nothing has this name.", "li"));
  list(byId("results"), found, (node) =>
    make("li", {}, link(node), " ", aside([node.type, counted(node.edges.length, "fact")].filter(Boolean).join(", "))));
  return found;
}

function star(centre, own) {
  const others = [...new Set(own.flatMap((edge) => [edge.head, edge.tail]))]
    .filter((number) => number !== centre.number).slice(0, DRAWN);
  const rows = Math.ceil(others.length / 2), height = 26 * rows + 20;
  const svg = make("svg:svg", { viewBox: `0 0 900 ${height}`, role: "img", "aria-label": "Neighbours" });
  others.forEach((number, i) => {
    const side = i % 2 ? -1 : 1, x = 450 + 170 * side, y = 23 + 26 * Math.floor(i / 2);
    const letters = [...nodes[number].names[0]];
    const name = letters.slice(0, 32).join("") + (letters.length > 32 ? "…" : "");
    svg.append(
      make("svg:line", { x1: 450, y1: height / 2, x2: x, y2: y }),
      make("svg:a", { href: `#${number}` },
        make("svg:circle", { cx: x, cy: y, r: 5 }),
        make("svg:text", { x: x + 10 * side, y: y + 4, "text-anchor": side > 0 ? "start" : "end" }, name)));
  });
  svg.append(make("svg:circle", { class: "centre", cx: 450, cy: height / 2, r: 8 }));
  return svg;
}

function fact(edge, place) {
  const figures = `${counted(edge.count, "document")}, confidence ${edge.confidence.toFixed(2)}`;
  const quotes = edge.evidence.map((own) => make("blockquote", {},
    make("div", { dir: "auto" }, ...own.parts.map(([text, side]) => (side ? make("mark", { class: side }, text) : text))),
    aside(`Document ${own.document}, sentence ${own.sentence + 1}`)));
  return make("details", place < 3 ? { open: "" } : {},
    make("summary", {}, link(nodes[edge.head]), " ", make("b", {}, edge.label), " ", link(nodes[edge.tail]), " ", aside(figures)),
    ...quotes);
}

function show() {
  const node = (/^#\d+$/.test(location.hash) && nodes[location.hash.slice(1)]) || ranked[0];
  if (!node) return byId("node").replaceChildren(aside("The graph has no facts.", "p"));
  const own = [...node.edges].sort((a, b) => b.count - a.count || b.confidence - a.confidence);
  const also = node.names.length > 1 && `also ${node.names.slice(1, 20).join("; ")}`;
  byId("node").replaceChildren(
    make("h2", { dir: "auto" }, node.names[0]),
    aside([node.type, `id ${node.id}`, also].filter(Boolean).join(" · "), "p"),
    star(node, own));
  list(byId("node"), own, fact);
  byId("node").scrollTop = 0;
}

byId("size").textContent = `${counted(nodes.length, "thing")}, ${counted(edges.length, "fact")}`;
byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", (event) => {
  const [first] = event.key === "Enter" ? search() : [];
  if (first) location.hash = first.number;
});
addEventListener("hashchange", show);
search();
show();
