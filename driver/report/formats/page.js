'use strict';
// Users' text reaches the page only as text nodes. Tables show a page at a time, and the chart is a canvas, so the
// number of elements doesn't grow with the report.
const data = JSON.parse(document.getElementById('data').textContent);
const find = (selector) => document.querySelector(selector);
const colours = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#d55e00', '#56b4e9', '#7f5fc4', '#8c8c3a'];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit < units.length - 1; ++unit) value /= step;
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}
const duration = (ns) => scaled(ns, 1000, ['ns', '\u00b5s', 'ms', 's']);
const size = (bytes) => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB']);

// A target is named by its ISA, and by whatever else tells it from the others.
const varies = (field) => new Set(data.targets.map((target) => target[field])).size > 1;
const [manyBackends, manyThreads] = [varies('backend'), varies('threads')];
data.targets.forEach((target, index) => {
  const threads = `${target.threads} thread${target.threads === 1 ? '' : 's'}`;
  target.name = [manyBackends && target.backend, target.isa, manyThreads && threads].filter(Boolean).join(' ');
  target.colour = colours[index % colours.length];
  target.shown = true;
});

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

const isTimed = results.some((result) => result.ns > 0);
const resultColumns = [
  {title: 'problem', style: 'wide', value: (result) => result.problem.label},
  {title: 'on', style: 'text', value: (result) => result.target.name},
  {title: 'impl', style: 'text', value: (result) => result.impl},
  {
    title: 'status',
    style: 'text',
    value: (result) => result.status,
    show: (result) => Object.assign(element('span', result.status, result.status), {title: result.cause ?? ''}),
  },
  ...isTimed ? [
    numberColumn('median', (result) => result.ns, duration),
    numberColumn('95% interval', (result) => 50 * (result.high - result.low) / result.ns, (half) => `\u00b1${half.toFixed(1)}%`),
    numberColumn('GB/s', (result) => result.gbps || NaN, (gbps) => gbps.toFixed(1)),
    numberColumn('time / limit', (result) => result.ns / (result.limit || NaN), (ratio) => ratio.toFixed(2)),
  ] : [{title: 'cause', style: 'wide', value: (result) => result.cause ?? ''}],
  ...data.reports.length > 1 ? [{title: 'trend', value: trendChange, show: sparkline}] : [],
];

function targetColumn(target) {
  const on = (row) => row.results.find((result) => result.target === target);
  const show = (row) => {
    const result = on(row);
    if (!result) return '';
    if (!(result.ns > 0)) return element('span', result.status, result.status);
    const best = Math.min(...row.results.map((other) => other.ns || Infinity));
    return result.ns === best ? element('span', 'best', duration(best)) :
      element('span', '', element('span', 'quiet', `${(result.ns / best).toFixed(2)}\u00d7  `), duration(result.ns));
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

// Logarithmic both ways. The limit's line runs through the median limit of each half octave of size.
class BandwidthChart {
  constructor(canvas, caption) {
    Object.assign(this, {canvas, caption, points: []});
    canvas.onmousemove = (event) => this.point(event.offsetX, event.offsetY);
    canvas.onmouseleave = () => this.point(NaN, NaN);
    addEventListener('resize', () => this.show(this.points));
  }

  static limitLines(points) {
    const bins = new Map();
    for (const point of points.filter((each) => each.limit > 0)) {
      const key = `${point.target.threads} ${Math.round(2 * Math.log2(point.bytes))}`;
      if (!bins.has(key)) bins.set(key, []);
      bins.get(key).push({threads: point.target.threads, bytes: point.bytes, gbps: point.bytes / point.limit});
    }
    const middles = [...bins.values()].map((bin) => bin.sort((a, b) => a.gbps - b.gbps)[bin.length >> 1]);
    middles.sort((a, b) => a.bytes - b.bytes);
    const counts = [...new Set(middles.map((middle) => middle.threads))];
    return counts.map((threads) => middles.filter((middle) => middle.threads === threads));
  }

  static axis(points, field, from, to) {
    const low = points.reduce((least, point) => Math.min(least, point[field]), Infinity) / 1.4;
    const high = points.reduce((most, point) => Math.max(most, point[field]), 0) * 1.4;
    const place = (value) => from + (to - from) * Math.log(value / low) / Math.log(high / low);
    return Object.assign(place, {has: (value) => value >= low && value <= high});
  }

  show(kept) {
    const {canvas} = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    this.points = kept.filter((result) => result.bytes > 0);
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    const pen = canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    const lines = BandwidthChart.limitLines(this.points);
    this.x = BandwidthChart.axis(this.points, 'bytes', 66, width - 8);
    this.y = BandwidthChart.axis(this.points.concat(...lines), 'gbps', height - 22, 16);
    this.drawGrid(pen, width, height);
    const side = this.points.length > 3000 ? 2.5 : 6;
    pen.globalAlpha = 0.7;
    for (const point of this.points) {
      pen.fillStyle = point.target.colour;
      pen.fillRect(this.x(point.bytes) - side / 2, this.y(point.gbps) - side / 2, side, side);
    }
    pen.globalAlpha = 1;
    lines.forEach((line) => this.drawLimit(pen, line, lines.length > 1));
    this.point(NaN, NaN);
  }

  drawGrid(pen, width, height) {
    const style = getComputedStyle(document.body);
    const rule = (label, box, align, x, y) => {
      pen.fillStyle = style.getPropertyValue('--rule');
      pen.fillRect(...box);
      pen.fillStyle = style.getPropertyValue('--quiet');
      pen.textAlign = align;
      pen.fillText(label, x, y);
    };
    for (let bytes = 1; bytes < 2 ** 44; bytes *= width > 700 ? 4 : 16) {
      if (this.x.has(bytes)) rule(size(bytes), [this.x(bytes), height - 22, 1, 5], 'center', this.x(bytes), height - 4);
    }
    for (let decade = 0.001; decade < 1e5; decade *= 10) {
      for (const gbps of [decade, 2 * decade, 5 * decade].filter(this.y.has)) {
        rule(`${Number(gbps.toPrecision(1))} GB/s`, [66, this.y(gbps), width, 1], 'right', 62, this.y(gbps) + 4);
      }
    }
    data.caches.forEach((bytes, level) => {
      if (this.x.has(bytes)) rule(`L${level + 1}`, [this.x(bytes), 14, 1, height - 36], 'center', this.x(bytes), 11);
    });
  }

  drawLimit(pen, line, namesThreads) {
    pen.strokeStyle = pen.fillStyle = getComputedStyle(document.body).color;
    pen.lineWidth = 1.5;
    pen.setLineDash([5, 3]);
    pen.beginPath();
    pen.moveTo(this.x(line[0].bytes) - 10, this.y(line[0].gbps));
    line.forEach((point) => pen.lineTo(this.x(point.bytes), this.y(point.gbps)));
    pen.stroke();
    const end = line.at(-1);
    pen.textAlign = 'right';
    pen.fillText(namesThreads ? `limit on ${end.threads}` : 'limit', this.x(end.bytes) + 8, this.y(end.gbps) - 9);
  }

  point(x, y) {
    let [nearest, least] = [null, 12];
    for (const point of this.points) {
      const distance = Math.hypot(this.x(point.bytes) - x, this.y(point.gbps) - y);
      if (distance < least) [nearest, least] = [point, distance];
    }
    this.caption.textContent = nearest ?
      `${nearest.problem.label} on ${nearest.target.name}: ${duration(nearest.ns)}, ${nearest.gbps.toFixed(1)} GB/s` :
      'Size is the bytes that one call moves. The dashed line is a kernel that only moves them. Point at a mark to name it.';
  }
}

function showOverview() {
  const failures = results.filter((result) => result.status === 'failed');
  const latest = data.reports.at(-1);
  document.title = `benchjit: ${data.headline}`;
  Object.assign(find('#headline'), {textContent: data.headline, className: failures.length ? 'failed' : 'passed'});
  find('#origin').textContent = [data.host, latest.started, `version ${data.version}`, data.command.join(' ')].filter(Boolean).join(' \u00b7 ');
  const notes = [data.incomplete, ...data.notes].filter(Boolean).map((note) => element('p', 'skipped', note));
  if (data.reports.length > 1) notes.push(element('p', 'quiet', `Trends run through ${data.reports.map((report) => report.source).join(', ')}.`));
  find('#notes').append(...notes);
  find('#failures').hidden = failures.length === 0;
  new PagedTable('#failures', 10).show([
    {title: 'repro', style: 'wide', value: (result) => result.repro, show: (result) => element('code', '', result.repro)},
    {title: 'cause', style: 'wide', value: (result) => [result.cause, ...result.findings].join('\n')},
  ], failures);
  // Its cells are already worded, so they sort in the order that they came.
  const summaryColumn = (title, at) =>
    ({title, style: at < 2 ? 'text' : '', value: (row) => data.summaryRows.indexOf(row), show: (row) => row[at]});
  new PagedTable('#summary', 50).show(data.summaryColumns.map(summaryColumn), data.summaryRows);
}

const chart = new BandwidthChart(find('canvas'), find('#pointed'));
const sideBySide = new PagedTable('#side-by-side', 15);
const resultTable = new PagedTable('#results', 50);

function showFiltered() {
  const words = find('#search').value.toLowerCase().split(/\s+/).filter(Boolean);
  const status = find('#status').value;
  const kept = results.filter((result) =>
    result.target.shown && (!status || result.status === status) && words.every((word) => result.words.includes(word)));
  chart.show(kept);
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
find('#search').oninput = find('#status').onchange = showFiltered;
showOverview();
showFiltered();
