// The table of constructs.
const constructFilter = element("input", {type: "search", placeholder: "Filter by kind, file or function",
                                          "aria-label": "Filter constructs", size: 28});

function threadBars({bars, group, threads}) {
  const longest = largest(bars.map(([time]) => time)) || 1;
  const work = bars.map(([time, wait]) => time - wait);
  const label = `work from ${duration(Math.min(...work))} to ${duration(largest(work))} a thread`;
  return element("div", {class: "bars", role: "img", "aria-label": label}, bars.map(([time, wait], index) => {
    const first = index * group, last = Math.min(first + group, threads) - 1;
    const split = `${time ? 100 * wait / time : 0}%`;
    return element("span", {
      style: `height: ${100 * time / longest}%; background: ` +
             (time ? `linear-gradient(var(--wait) ${split}, var(--work) ${split})` : "var(--idle)"),
      title: `${first < last ? `the busiest of threads ${first} to ${last}` : `thread ${first}`}: ` +
             `${duration(time - wait)} work, ${duration(wait)} waiting`});
  }));
}

function constructFacts(row) {
  const each = (object, show) =>
    Object.entries(object ?? {}).map(([key, value]) => `${words(key)} ${show(value)}`).join(", ");
  return [
    ["File", row.file], ["Function", row.function], ["Binary", row.module],
    ["Time of all threads", `${duration(row.time_ns)}, of which ${duration(row.wait_ns)} waiting`],
    ["Each took", row.max_ns && `${duration(row.min_ns)} to ${duration(row.max_ns)}`],
    ["Iterations", row.iterations && count(row.iterations)], ["Chunks", row.chunks && count(row.chunks)],
    ["Bytes", row.bytes && count(row.bytes)], ["Largest team", row.team_size], ["Efficiency", each(row.efficiency, percent)],
    ["Counts", each(row.details, count)]].filter(([, value]) => value);
}

function toggleDetails(opener, row) {
  const line = opener.closest("tr"), wasOpen = opener.getAttribute("aria-expanded") === "true";
  opener.setAttribute("aria-expanded", !wasOpen);
  if (wasOpen) return line.nextSibling.remove();
  line.after(element("tr", {class: "details"}, element("td", {colspan: line.children.length},
    element("dl", {}, constructFacts(row).flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)])),
    timeline?.has(row) && button("Show in the timeline", () => timeline.highlight(row)))));
}

function findConstructs(place) {
  constructFilter.value = placeOf(place);
  constructFilter.oninput();
  document.getElementById("constructs").scrollIntoView();
  constructFilter.focus({preventScroll: true});
}

function addConstructs() {
  const rows = profile.constructs;
  const opener = (place, row) => button(placeColumn.show(place, row), event => toggleDetails(event.currentTarget, row),
                                        {class: "plain link", "aria-expanded": false});
  const table = new SortableTable([
    kindColumn, {...placeColumn, show: opener}, textColumn("Function", row => row.function),
    numberColumn("Count", "count", count), numberColumn("Time", "longest_ns", duration),
    {title: "Waiting", value: row => row.time_ns && row.wait_ns / row.time_ns, show: percent},
    numberColumn("Mean", "mean_ns", duration),
    {title: "Per thread", isText: true, show: (_, row) => row.per_thread && threadBars(row.per_thread)},
  ], rows, "Time");
  constructFilter.oninput = () => {
    const terms = constructFilter.value.toLowerCase().split(/\s+/);
    // A term that names a line must match all of its number.
    const matches = (text, term) => text.includes(/:\d+$/.test(term) ? `${term} ` : term);
    table.accepts = row => terms.every(term =>
      matches(`${kindColumn.value(row)} ${row.file}:${row.line} ${row.function}`.toLowerCase(), term));
    table.show(SortableTable.PAGE);
  };
  addSection("constructs", "Constructs", constructFilter, table.root,
    hint("Time is that of the thread that spent most in the construct, nested ones included. " +
         "The bars show each thread's work, and its waiting above that."),
    cutHint("constructs"));
}
