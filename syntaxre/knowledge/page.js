"use strict";
const LISTED = 100, ROWS = 8, ROW = 38, LETTER = 7.5;
const STATUSES = ["asserted", "disputed", "hedged", "negated"];
const byId = (id) => document.getElementById(id);
const { documents, nodes, edges } = JSON.parse(byId("graph").textContent);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
// A link names its thing, so that it outlasts a rebuild of the graph.
const address = ({ id, type }) => `#${new URLSearchParams({ id, type })}`;

for (const node of nodes) Object.assign(node, { edges: [], keys: node.names.map(folded) });
edges.sort((a, b) => b.count - a.count || b.confidence - a.confidence);
for (const edge of edges) {
  Object.assign(edge, { head: nodes[edge.head], tail: nodes[edge.tail] });
  for (const end of new Set([edge.head, edge.tail])) end.edges.push(edge);
}
nodes.sort((a, b) => b.edges.length - a.edges.length);

// Strings among the children become text nodes, so that no name can be markup.
function make(tag, attributes = {}, ...children) {
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const link = (node) => make("a", { href: address(node) }, node.names[0]);
const aside = (text, tag = "span") => make(tag, { class: "aside" }, text);
const heading = (text) => make("h2", { dir: "auto", tabindex: -1 }, text);
const badge = (status) => (status && status !== "asserted" ? make("span", { class: `status ${status}` }, status) : "");

// A long list grows when asked to, so that a large graph opens at once.
function list(parent, items, shown, from = 0) {
  parent.append(...items.slice(from, from + LISTED).map((item, i) => shown(item, from + i)));
  const left = items.length - from - LISTED;
  if (left <= 0) return parent;
  const more = make("button", {}, `Show more (${left.toLocaleString("en")} left)`);
  more.onclick = () => { more.remove(); list(parent, items, shown, from + LISTED); };
  parent.append(more);
  return parent;
}

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function search() {
  const query = folded(byId("search").value.trim()), words = query.split(/\s+/);
  const found = nodes.flatMap((node) => {
    const exact = node.keys.indexOf(query), isId = query && folded(node.id) === query;
    const at = exact < 0 ? node.keys.findIndex((key) => words.every((word) => key.includes(word))) : exact;
    const by = at > 0 ? `as “${node.names[at]}”` : at < 0 && `id ${node.id}`;
    return at >= 0 || isId ? [{ node, by, isExact: exact >= 0 || Boolean(isId) }] : [];
  }).sort((a, b) => b.isExact - a.isExact);
  byId("results").replaceChildren(found.length ? "" : aside("Nothing has this name.", "li"));
  list(byId("results"), found, ({ node, by }) =>
    make("li", {}, link(node), " ", aside([by, node.type, counted(node.edges.length, "fact")].filter(Boolean).join(", "))));
  return found[0]?.node;
}

// Drawn in the screen's own pixels, so that its type is as large on a phone.
function picture(centre, facts) {
  const width = byId("view").clientWidth - 42, sides = width < 640 ? 1 : 2, drawn = facts.slice(0, ROWS * sides);
  const height = ROW * Math.ceil(drawn.length / sides) + 4, hub = sides > 1 ? width / 2 : 9, arm = (width - hub) / 2 + 12;
  const svg = make("svg:svg", { width, height, role: "img", "aria-label": "The facts below, drawn" });
  drawn.forEach((edge, i) => {
    const side = i % sides ? -1 : 1, y = 22 + ROW * Math.floor(i / sides), x = (offset) => hub + side * offset;
    const text = (words, offset, dy, room, attributes = {}) => {
      const letters = [...words], most = Math.floor(room / LETTER / (/[\u2e80-\uffff]/.test(words) ? 2 : 1));
      return make("svg:text", { x: x(offset), y: y + dy, "text-anchor": side > 0 ? "start" : "end", ...attributes },
        letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : words);
    };
    const isOutgoing = edge.head === centre, other = isOutgoing ? edge.tail : edge.head;
    const [tip, base] = isOutgoing ? [arm, arm - 9] : [28, 37], room = width - hub - arm - 6;
    svg.append(
      make("svg:path", { class: edge.status, "stroke-width": 0.5 + 2 * edge.confidence, d: `M${hub} ${height / 2}L${x(28)} ${y}H${x(arm)}` }),
      edge.symmetric ? "" : make("svg:polygon", { class: "aside", points: `${x(tip)},${y} ${x(base)},${y - 5} ${x(base)},${y + 5}` }),
      text(edge.count ? edge.label : `${edge.status}: ${edge.label}`, 40, -6, arm - 36, { class: "aside" }),
      make("svg:a", { href: address(other), tabindex: -1 },
        text(other.names[0], arm + 6, 0, room), text(other.type, arm + 6, 15, room, { class: "aside" })));
  });
  svg.append(make("svg:circle", { cx: hub, cy: height / 2, r: 8, fill: "#b34700" }));
  return [svg, aside(drawn.length < facts.length ? `The picture has ${drawn.length} of ${counted(facts.length, "fact")}.` : "", "p")];
}

function quotes(evidence, total, verb) {
  const more = total - new Set(evidence.map((shown) => shown.document)).size;
  return [
    ...evidence.map(({ parts, status, cue, document, sentence }) => make("blockquote", { class: status ?? "" },
      make("div", { dir: "auto" }, ...parts.map(([text, side]) => (side ? make("mark", { class: side }, text) : text))),
      badge(status), aside(`${cue && ` by “${cue}”.`} Document ${document}, sentence ${sentence + 1}`))),
    more > 0 ? aside(`${verb} in ${counted(more, "more document")}.`, "p") : "",
  ];
}

function fact(edge, place) {
  const figures = [["asserted", edge.count], ["hedged", edge.hedged], ["denied", edge.negated]]
    .filter(([, count]) => count).map(([verb, count]) => `${verb} in ${counted(count, "document")}`);
  return make("details", place < 3 ? { open: "" } : {},
    make("summary", {}, link(edge.head), " ", make("b", {}, edge.label), " ", link(edge.tail), " ", badge(edge.status), " ",
      make("meter", { value: edge.confidence, "aria-hidden": true }), " ", aside([`confidence ${edge.confidence.toFixed(2)}`, ...figures].join(", "))),
    ...quotes(edge.evidence, edge.count + edge.hedged, "Said"), ...quotes(edge.against, edge.negated, "Denied"));
}

// The facts that pass the filters, below what `summarised` makes of them.
function filtered(facts, summarised) {
  const choice = (name, options) => make("select", { name }, new Option("any", ""), ...options.map((value) => new Option(value, value)));
  const relation = choice("relation", [...new Set(facts.map((edge) => edge.label))].sort()), status = choice("status", STATUSES);
  const least = make("input", { name: "confidence", type: "number", min: 0, max: 1, step: 0.05, value: 0 });
  const form = make("form", {}, make("label", {}, "Relation", relation), make("label", {}, "Status", status), make("label", {}, "Least confidence", least));
  const results = make("div");
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = () => {
    const kept = facts.filter((edge) => edge.confidence >= least.value
      && ["", edge.label].includes(relation.value) && ["", edge.status].includes(status.value));
    const count = kept.length < facts.length ? `${kept.length.toLocaleString("en")} of ` : "";
    results.replaceChildren(make("p", { role: "status" }, count + counted(facts.length, "fact")), ...summarised(kept), list(make("section"), kept, fact));
  };
  form.oninput();
  return [form, results];
}

function overview() {
  const table = (kind, unit, values) => list(make("table", {}, make("tr", {}, make("th", {}, kind), make("th", {}, unit))),
    tally(values), ([name, count]) => make("tr", {}, make("td", {}, name || "no type"), make("td", {}, count.toLocaleString("en"))));
  return [
    heading(`${counted(nodes.length, "thing")}, ${counted(edges.length, "fact")}, from ${counted(documents, "document")}`),
    aside("A fact's confidence is the best score that it has in any document: the model's estimate, from 0 to 1, that it read the "
      + "relation rightly, and not that the fact is true. Given labels count as 1. A fact is asserted if a document states it plainly, "
      + "and disputed if another denies it. With no plain statement, it is negated if a document denies it, or else hedged.", "p"),
    ...filtered(edges, (kept) => [
      table("Type", "Things", [...new Set(kept.flatMap((edge) => [edge.head, edge.tail]))].map((node) => node.type)),
      table("Relation", "Facts", kept.map((edge) => edge.label)),
      table("Status", "Facts", kept.map((edge) => edge.status)),
    ]),
  ];
}

function view() {
  if (!location.hash) return overview();
  const wanted = new URLSearchParams(location.hash.slice(1));
  const node = nodes.find(({ id, type }) => id === wanted.get("id") && type === wanted.get("type"));
  if (!node) return [heading(`${wanted.get("id") ?? "This"} is not in this graph`), aside("Search for its name.", "p")];
  const also = node.names.length > 1 && `also ${node.names.slice(1, 20).join("; ")}`;
  return [
    heading(node.names[0]),
    aside([node.type, `id ${node.id}`, also].filter(Boolean).join(" · "), "p"),
    ...filtered(node.edges, (kept) => (kept.length ? picture(node, kept) : [])),
  ];
}

// Each entry of the history keeps its view, so that Back finds it as it was left.
const visits = new Map();
let visit;
function show(focused) {
  if (visit) visit.top = scrollY;
  if (!visits.has(history.state)) {
    history.replaceState(Math.random(), "");
    visits.set(history.state, { elements: view(), top: location.hash ? byId("view").offsetTop : 0 });
  }
  visit = visits.get(history.state);
  byId("view").replaceChildren(...visit.elements);
  byId("view").querySelector(focused)?.focus({ preventScroll: true });
  scrollTo(0, visit.top);
}

byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", (event) => {
  const first = event.key === "Enter" && !event.isComposing && search();
  if (!first) return;
  event.preventDefault();
  history.pushState(null, "", address(first));
  show("summary");
});
history.scrollRestoration = "manual";
addEventListener("popstate", () => show("h2"));
search();
show(null);
