// Users' text reaches the page only as text nodes. Tables show a page at a time, so the number of elements doesn't
// grow with the report.
const data = JSON.parse(document.getElementById('data').textContent);
const find = (selector) => document.querySelector(selector);
const colours = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#d55e00', '#56b4e9', '#7f5fc4', '#8c8c3a'];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

data.targets.forEach((target, index) => {
  target.colour = colours[index % colours.length];
  target.shown = true;
});

const drivers = [...new Set(data.problems.map((problem) => problem.driver))];
data.problems.sort((a, b) => drivers.indexOf(a.driver) - drivers.indexOf(b.driver));

const results = data.problems.flatMap((problem) => problem.results.map((result) => {
  result.problem = problem;
  result.target = data.targets[result.target];
  result.words = `${problem.label} ${result.target.name} ${result.target.backend} ${result.impl}`.toLowerCase();
  result.bytes = result.gbps * result.ns;
  return result;
}));

// A column has a title, a value to sort by, and perhaps a way to show it. Rows without a value sort last.
class PagedTable {
  constructor(section, pageSize) {
    Object.assign(this, {place: find(`${section} .scroll`), pageSize, sortTitle: null, direction: 1});
  }

  show(columns, rows) {
    Object.assign(this, {columns, rows, page: 0});
    const column = columns.find((each) => each.title === this.sortTitle);
    if (column) {
      const keyed = rows.map((row) => [column.value(row), row]);
      const isBlank = (value) => value === undefined || Number.isNaN(value);
      keyed.sort(([a], [b]) => isBlank(a) - isBlank(b) || (a < b ? -this.direction : a > b ? this.direction : 0));
      this.rows = keyed.map(([, row]) => row);
    }
    this.draw();
  }

  heading(column) {
    const button = element('button', '', column.title);
    const cell = element('th', column.style, button);
    const sorted = column.title === this.sortTitle;
    if (sorted) cell.setAttribute('aria-sort', this.direction > 0 ? 'ascending' : 'descending');
    button.onclick = () => {
      Object.assign(this, {sortTitle: column.title, direction: sorted ? -this.direction : 1});
      this.show(this.columns, this.rows);
    };
    return cell;
  }

  pager(first) {
    const turn = (title, step, disabled) => Object.assign(element('button', '', title), {
      disabled,
      onclick: () => {
        this.page += step;
        this.draw();
      },
    });
    const last = Math.min(first + this.pageSize, this.rows.length);
    return element('nav', '', turn('Previous', -1, first === 0), turn('Next', 1, last === this.rows.length),
        `${first + 1} to ${last} of ${this.rows.length}`);
  }

  draw() {
    const first = this.page * this.pageSize;
    const cell = (column, row) => element('td', column.style, column.show ? column.show(row) : column.value(row));
    const line = (row) => element('tr', '', ...this.columns.map((column) => cell(column, row)));
    const head = element('thead', '', element('tr', '', ...this.columns.map((column) => this.heading(column))));
    const body = element('tbody', '', ...this.rows.slice(first, first + this.pageSize).map(line));
    this.place.replaceChildren(element('table', '', head, body));
    if (this.rows.length > this.pageSize) this.place.append(this.pager(first));
    if (this.rows.length === 0) this.place.append(element('p', 'quiet', 'Nothing matches.'));
  }
}

const numberColumn = (title, value, format) =>
  ({title, value, show: (row) => Number.isFinite(value(row)) ? format(value(row)) : ''});

function trendOf(result) {
  return [...result.earlier, result.ns].map((ns, report) => ({ns, report})).filter((point) => point.ns > 0);
}

function trendChange(result) {
  const points = trendOf(result);
  return points.length > 1 ? points.at(-1).ns / points[0].ns - 1 : NaN;
}

function sparkline(result) {
  const points = trendOf(result);
  if (points.length < 2) return '';
  const svg = find('#sparkline').content.firstElementChild.cloneNode(true);
  const logs = points.map((point) => Math.log(point.ns));
  const [low, high] = [Math.min(...logs), Math.max(...logs)];
  // At least 20% from bottom to top, so that noise looks flat.
  const y = (log) => 9 - 14 * (log - (low + high) / 2) / Math.max(high - low, 0.2);
  const x = (point) => 2 + 76 * point.report / (data.reports.length - 1);
  svg.firstElementChild.setAttribute('points', points.map((point, at) => `${x(point)},${y(logs[at])}`).join(' '));
  const change = 100 * trendChange(result);
  const shown = element('span', '', svg, `${change > 0 ? '+' : ''}${change.toFixed(1)}%`);
  shown.title = points.map((point) => `${data.reports[point.report].source}: ${duration(point.ns)}`).join('\n');
  return shown;
}

const sweeps = results.filter((result) => result.accuracy);
const isTimed = results.some((result) => result.ns > 0);
const ifAnyHas = (member, column) => results.some((result) => member in result) ? [column] : [];
const resultColumns = [
  {title: 'problem', style: 'wide', value: (result) => result.problem.label},
  {title: 'on', style: 'text', value: (result) => result.target.name},
  {title: 'impl', style: 'text', value: (result) => result.impl},
  {
    title: 'status',
    style: 'text',
    value: (result) => result.status,
    show: (result) => Object.assign(element('span', result.status, result.status, result.relaxed ? ', relaxed' : ''), {title: result.cause ?? ''}),
  },
  ...isTimed ? [
    numberColumn('median', (result) => result.ns, duration),
    numberColumn('95% interval', (result) => 50 * (result.high - result.low) / result.ns, (half) => `\u00b1${Math.max(half, 0.1).toFixed(1)}%`),
    numberColumn('GB/s', (result) => result.gbps || NaN, (gbps) => gbps.toFixed(1)),
    ...ifAnyHas('operations', numberColumn('operations', (result) => result.operations, (count) => count.toLocaleString('en'))),
    ...ifAnyHas('operations', numberColumn('GFLOP/s', (result) => result.operations / result.ns, (rate) => rate.toFixed(1))),
    numberColumn('time / limit', (result) => result.ns / (result.limit || NaN), (ratio) => ratio.toFixed(2)),
    ...ifAnyHas('pack', numberColumn('packing', (result) => result.pack, duration)),
    ...ifAnyHas('remark', {title: 'remark', style: 'text', value: (result) => result.remark ?? ''}),
  ] : [{title: 'cause', style: 'wide', value: (result) => result.cause ?? ''}],
  ...sweeps.length > 0 ? [numberColumn('worst ulp', (result) => Number(result.accuracy?.ulp), brief)] : [],
  ...data.reports.length > 1 ? [{title: 'trend', value: trendChange, show: sparkline}] : [],
];

// The problem's first timed result on the first backend, if it has one.
function baselineOf(problem) {
  const candidates = problem.results.filter((result) => result.ns > 0 && result.target.backend === data.targets[0].backend);
  return candidates.sort((a, b) => data.targets.indexOf(a.target) - data.targets.indexOf(b.target))[0];
}

function targetColumn(target) {
  const on = (row) => row.results.find((result) => result.target === target);
  const show = (row) => {
    const result = on(row);
    if (!result) return '';
    if (!(result.ns > 0)) return element('span', result.status, result.status);
    const best = Math.min(...row.results.map((other) => other.ns || Infinity));
    const time = element('span', result.ns === best ? 'best' : '', duration(result.ns));
    const baseline = baselineOf(result.problem);
    return !baseline || baseline === result ? time :
      element('span', '', element('span', 'quiet', `${(result.ns / baseline.ns).toFixed(2)}\u00d7  `), time);
  };
  return {title: target.name, value: (row) => on(row)?.ns, show};
}

function showSideBySide(table, kept) {
  const rows = new Map();
  for (const result of kept) {
    if (!rows.has(result.problem)) rows.set(result.problem, {label: result.problem.label, results: []});
    rows.get(result.problem).results.push(result);
  }
  const targets = data.targets.filter((target) => target.shown);
  table.show([{title: 'problem', style: 'wide', value: (row) => row.label}, ...targets.map(targetColumn)], [...rows.values()]);
}

// Its cells are already worded, so they sort in the order that they came.
function showWorded(name) {
  const {columns, rows} = data[name];
  const column = ({title, numeric}, at) =>
    ({title, style: numeric ? '' : 'text', value: (row) => rows.indexOf(row), show: (row) => row[at]});
  find(`#${name}`).hidden = rows.length === 0;
  new PagedTable(`#${name}`, 50).show(columns.map(column), rows);
}

// One line, which opens to show the rest.
function collapsed(result) {
  const line = element('summary', '', `${result.problem.brief} on ${result.target.name}`);
  return element('details', '', line, element('code', '', result.repro), element('p', '', [result.cause, ...result.findings].join('\n')));
}

function showCauses(section, status) {
  const rows = results.filter((result) => result.status === status);
  find(section).hidden = rows.length === 0;
  new PagedTable(section, 25).show([
    {title: 'problem', style: 'wide', value: (result) => result.repro, show: collapsed},
    {title: 'verdict', style: 'brief', value: (result) => result.hint || result.cause},
  ], rows);
}

function showOverview() {
  const latest = data.reports.at(-1);
  document.title = `benchjit: ${data.headline}`;
  Object.assign(find('#headline'), {textContent: data.headline, className: data.status});
  find('#origin').textContent = [data.host, latest.started, `version ${data.version}`, data.command.join(' ')].filter(Boolean).join(' \u00b7 ');
  const notes = [...data.coverage, ...data.notes].map((note) => element('p', 'skipped', note));
  if (data.reports.length > 1) notes.push(element('p', 'quiet', `Trends run through ${data.reports.map((report) => report.source).join(', ')}.`));
  find('#notes').append(...notes);
  showCauses('#failures', 'failed');
  showCauses('#mistrusted', 'mistrusted');
  find('#totals').textContent = data.totals;
  find('#means-caption').textContent = data.meansCaption;
  ['counts', 'means', 'accuracies', 'skips'].forEach(showWorded);
}

const bandwidthChart = new BandwidthChart('#bandwidth', data.caches);
const errorChart = new ErrorChart('#errors');
const tradeoffChart = new TradeoffChart('#tradeoff');
const sweptProblems = [...new Set(sweeps.map((result) => result.problem))];
const sideBySide = new PagedTable('#side-by-side', 15);
const resultTable = new PagedTable('#results', 50);

function showFiltered() {
  const words = find('#search').value.toLowerCase().split(/\s+/).filter(Boolean);
  const [status, driver] = [find('#status').value, find('#driver').value];
  const kept = results.filter((result) =>
    result.target.shown && (!status || result.status === status) && (!driver || result.problem.driver === driver) &&
    words.every((word) => result.words.includes(word)));
  const timed = kept.filter((result) => result.bytes > 0);
  const swept = sweptProblems[find('#errors select').selectedIndex];
  bandwidthChart.show(timed);
  errorChart.show(kept.filter((result) => result.problem === swept && result.accuracy?.exponents.length > 0));
  tradeoffChart.show(timed.filter((result) => result.problem === swept && result.accuracy));
  showSideBySide(sideBySide, kept);
  resultTable.show(resultColumns, kept);
}

function legendEntry(target) {
  const box = Object.assign(element('input'), {type: 'checkbox', checked: true});
  box.style.accentColor = target.colour;
  box.onchange = () => {
    target.shown = box.checked;
    showFiltered();
  };
  return element('label', '', box, target.name);
}

find('#bandwidth').hidden = !results.some((result) => result.bytes > 0);
find('#side-by-side').hidden = data.targets.length < 2;
find('#legend').append(...data.targets.filter((target) => target.name).map(legendEntry));
find('#errors').hidden = sweeps.length === 0;
find('#tradeoff').hidden = !sweeps.some((result) => result.bytes > 0);
const offer = (selector, choices) => find(selector).append(...choices.map((choice) => element('option', '', choice)));
offer('#errors select', sweptProblems.map((problem) => problem.brief));
offer('#driver', drivers);
offer('#status', [...new Set(results.map((result) => result.status))]);
find('#search').oninput = find('#status').onchange = find('#driver').onchange = find('#errors select').onchange = showFiltered;
showOverview();
showFiltered();
