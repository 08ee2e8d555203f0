// What a run has only on request or with a device: counters, samples, devices and transfers.
const DERIVED = [["IPC", "ipc", value => value.toFixed(2)],
                 ["Cache misses", "cache_miss_rate", value => `${(100 * value).toFixed(1)} %`],
                 ["Branch misses", "branch_miss_rate", value => `${(100 * value).toFixed(1)} %`],
                 ["FLOP/s", "flops_per_second", value => inUnits(value, [["", 1, 999.5], ["k", 1e3, 999.5],
                   ["M", 1e6, 999.5], ["G", 1e9, 999.5], ["T", 1e12]])]];

function addCounters() {
  const names = Object.keys(profile.counters);
  const whole = {kind: "whole run", function: " ", ...profile};
  const columns = [
    kindColumn, placeColumn,
    ...names.map(title => ({title, value: row => row.counters[title], show: (value, row) =>
      element("span", {title: `${count(row.wait_counters?.[title] ?? 0)} while waiting`}, count(value))})),
    ...DERIVED.filter(([, key]) => key in (profile.derived ?? {}))
      .map(([title, key, show]) => ({title, value: row => row.derived?.[key], show}))];
  const rows = [whole, ...profile.constructs.filter(row => row.counters)];
  addSection("counters", "Counters", [], new SortableTable(columns, rows, names[0]).root,
    hint("Counts are summed over threads, and include nested constructs and waiting. Rates leave waiting out."));
}

function addSamples() {
  const columns = [
    textColumn("Function", row => row.function), placeColumn, textColumn("Inside", row => row.construct || "serial code"),
    textColumn("State", row => row.state), numberColumn("Time", "time_ns", duration),
    numberColumn("Others idle", "idle_charged_ns", duration)];
  addSection("samples", "Hot lines", [], new SortableTable(columns, profile.samples, "Time").root,
    hint("From samples. Others idle is the time that threads had nothing to do while this line ran."),
    cutHint("samples"));
}

const COPIES = [["To device", "to_device"], ["From device", "from_device"], ["Between devices", "between_devices"]];

function copyColumns(rows) {
  return COPIES.filter(([, key], index) => index < 2 || rows.some(row => row[key]))
    .map(([title, key]) => ({title, value: row => row[key]?.bytes ?? 0, show: size}));
}

const copied = (row, field) => sum(COPIES.map(([, key]) => row[key]?.[field] ?? 0));

// A row for each variable of each line, and one for what has no name there.
function transferRows() {
  return profile.constructs.filter(row => row.kind === "transfer").flatMap(({variables = [], ...row}) => {
    const rest = {...row, variable: ""};
    for (const [, key] of COPIES.filter(([, key]) => row[key])) {
      rest[key] = Object.fromEntries(["count", "bytes", "time_ns"].map(field =>
        [field, row[key][field] - sum(variables.map(variable => variable[key]?.[field] ?? 0))]));
    }
    const {file, line, function: inFunction} = row;
    return [...variables.map(variable => ({...variable, file, line, function: inFunction, variable: variable.name})), rest]
      .filter(entry => copied(entry, "count") > 0);
  });
}

const usedDevices = (profile.devices ?? []).filter(device => device.busy_ns || device.targets || device.allocations);

function addDevices() {
  const devices = new SortableTable([
    textColumn("Device", device => `device ${device.device}`), textColumn("Type", device => device.type),
    numberColumn("Busy", "busy_ns", duration), numberColumn("Idle", "idle_ns", duration),
    {title: "Kernels", value: device => device.kernels?.count ?? 0, show: count},
    ...copyColumns(usedDevices), numberColumn("Most memory", "max_memory_bytes", size)], usedDevices, "Device");
  const rows = transferRows();
  const transfers = new SortableTable([
    placeColumn, textColumn("Variable", row => row.variable), textColumn("Map", row => row.map ?? ""),
    {title: "Copies", value: row => copied(row, "count"), show: count}, ...copyColumns(rows),
    {title: "Time", value: row => copied(row, "time_ns"), show: duration}], rows, "Time");
  transfers.root.id = "transfers";
  devices.root.id = "device-totals";
  addSection("devices", "Devices", [], devices.root,
    rows.length > 0 && [element("h3", {}, "Transfers"), transfers.root]);
}
