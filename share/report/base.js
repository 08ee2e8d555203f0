// The data, figures as text, and the elements that all sections use.
const {version, profile, sketch} = JSON.parse(document.getElementById("data").textContent);

// Every element is made here. Strings become text nodes, so names can't be markup.
function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(child => child || child === 0));
  return made;
}

const sum = values => values.reduce((total, value) => total + value, 0);
const largest = values => values.reduce((most, value) => Math.max(most, value), 0);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const count = value => Math.round(value).toLocaleString("en-US");
const percent = share => `${Math.round(100 * clamp(share || 0, 0, 1))} %`;
const plural = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;
const words = key => key.replaceAll("_", " ");
const baseName = path => path.slice(path.lastIndexOf("/") + 1);

// Each unit is its name, its size, and the value at which the next takes over.
function inUnits(value, units) {
  const [name, size] = units.find(([, size, limit]) => !(value / size >= limit));
  return `${(value / size).toFixed(size > 1 && value / size < 99.95 ? 1 : 0)} ${name}`;
}

const duration = ns => inUnits(ns, [["ns", 1, 999.5], ["µs", 1e3, 999.5], ["ms", 1e6, 999.5],
                                    ["s", 1e9, 599.5], ["min", 60e9, 119.5], ["h", 3600e9]]);
const size = bytes => inUnits(bytes, [["B", 1, 999.5], ["kB", 1e3, 999.5], ["MB", 1e6, 999.5],
                                      ["GB", 1e9, 999.5], ["TB", 1e12]]);

const placeOf = row => row.line ? `${baseName(row.file)}:${row.line}` : row.function || "unknown";
const name = text => element("span", {class: "name", title: text}, text);
const button = (label, onclick, properties = {}) =>
  element("button", {type: "button", onclick, ...properties}, label);

function addSection(id, title, controls, ...content) {
  document.querySelector("nav").append(element("a", {href: `#${id}`}, title));
  const heading = element("div", {class: "heading"}, element("h2", {id: `${id}-title`}, title), controls);
  document.querySelector("main").append(
    element("section", {id, "aria-labelledby": `${id}-title`}, heading, content.flat()));
}

const hint = text => element("p", {class: "hint"}, text);

// Says so if the page has only the start of one of the profile's lists.
function cutHint(key) {
  const shown = profile[key].length, all = profile.lengths[key];
  return shown < all && hint(`These are the first ${count(shown)} of ${count(all)}; profile.json has all.`);
}

// Parts are {label, colour, share}.
function stack(parts) {
  const text = parts.map(part => `${part.label} ${percent(part.share)}`).join(", ");
  return element("div", {class: "stack", role: "img", "aria-label": text, title: text},
    parts.filter(part => part.share > 0).map(part =>
      element("span", {style: `flex: ${part.share}; background: ${part.colour}`})));
}

function legend(parts) {
  return element("div", {class: "legend"}, parts.map(part =>
    element("span", {}, element("i", {style: `background: ${part.colour}`}), part.label,
            part.share !== undefined && element("b", {}, ` ${percent(part.share)}`))));
}

// Columns are {title, value(row), show(value, row), isText}; one without `value` does not sort.
class SortableTable {
  static PAGE = 25;

  constructor(columns, rows, sortedBy) {
    Object.assign(this, {columns, rows, shown: SortableTable.PAGE, accepts: () => true});
    this.heads = columns.map(column => element("th", {scope: "col", class: column.isText ? "" : "number"},
      column.value ? button(column.title, () => this.sortBy(column), {class: "plain"}) : column.title));
    this.body = element("tbody");
    this.more = button("", () => this.show(4 * this.shown), {class: "more"});
    const table = element("table", {}, element("thead", {}, element("tr", {}, this.heads)), this.body);
    this.root = element("div", {}, element("div", {class: "scroller"}, table), this.more);
    this.sortBy(columns.find(column => column.title === sortedBy));
  }

  sortBy(column) {
    this.ascends = column === this.order ? !this.ascends : Boolean(column.isText);
    this.order = column;
    const compare = column.isText ? new Intl.Collator("en", {numeric: true}).compare
                                  : (one, other) => (one ?? -1) - (other ?? -1);
    const sign = this.ascends ? 1 : -1;
    this.rows = [...this.rows].sort((one, other) => sign * compare(column.value(one), column.value(other)));
    this.heads.forEach(head => head.removeAttribute("aria-sort"));
    this.heads[this.columns.indexOf(column)].setAttribute("aria-sort", this.ascends ? "ascending" : "descending");
    this.show(this.shown);
  }

  cell(column, row) {
    const value = column.value?.(row), isMissing = column.value && (value ?? null) === null;
    return element("td", {class: column.isText ? "" : "number"},
                   isMissing ? "–" : (column.show ?? name)(value, row));
  }

  show(shown) {
    const rows = this.rows.filter(this.accepts);
    this.shown = shown;
    this.body.replaceChildren(...rows.slice(0, shown).map(row =>
      element("tr", {}, this.columns.map(column => this.cell(column, row)))));
    this.more.hidden = rows.length <= shown;
    this.more.textContent = `Show more (${count(rows.length - shown)} left)`;
  }
}

const textColumn = (title, value, show) => ({title, value, show, isText: true});
const numberColumn = (title, key, show) => ({title, value: row => row[key], show});
const placeColumn = textColumn("Where", placeOf, (place, row) => element("code", {title: row.file}, name(place)));
const kindColumn = textColumn("Construct", row => row.name ? `${row.kind} ${row.name}` : row.kind);
