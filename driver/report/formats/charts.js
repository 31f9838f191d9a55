'use strict';
// The page's charts. Each is a canvas, so the number of elements doesn't grow with the report.
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit < units.length - 1; ++unit) value /= step;
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}
const duration = (ns) => scaled(ns, 1000, ['ns', '\u00b5s', 'ms', 's']);
const size = (bytes) => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB']);

const brief = (value) => String(Number(value.toPrecision(3)));

// A logarithmic axis that holds the values, with a little room, between two places on the canvas.
function logAxis(values, from, to) {
  const low = values.reduce((least, value) => Math.min(least, value), Infinity) / 1.4;
  const high = values.reduce((most, value) => Math.max(most, value), 0) * 1.4;
  const place = (value) => from + (to - from) * Math.log(value / low) / Math.log(high / low);
  const has = (value) => value >= low && value <= high;
  const decades = Math.log10(high / low);
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 8)) {
    ticks.push(...(decades < 1 ? [1, 1.5, 2, 3, 5, 7] : decades < 4 ? [1, 2, 5] : [1]).map((step) => step * 10 ** power));
  }
  return Object.assign(place, {has, ticks: ticks.filter(has)});
}

// A subclass has `hint`, and a `draw(results)` that makes marks.
class Chart {
  static left = 78;

  constructor(section) {
    this.canvas = document.querySelector(`${section} canvas`);
    this.caption = document.querySelector(`${section} .pointed`);
    this.canvas.onmousemove = (event) => this.point(event.offsetX, event.offsetY);
    this.canvas.onmouseleave = () => this.point(NaN, NaN);
    addEventListener('resize', () => this.show(this.results));
  }

  show(results) {
    const {canvas} = this;
    Object.assign(this, {results, marks: [], width: canvas.clientWidth, height: canvas.clientHeight});
    Object.assign(canvas, {width: this.width * devicePixelRatio, height: this.height * devicePixelRatio});
    Object.assign(this, {pen: canvas.getContext('2d'), style: getComputedStyle(document.body), bottom: this.height - 22});
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = '12px system-ui, sans-serif';
    if (results.length > 0) this.draw(results);
    this.point(NaN, NaN);
  }

  label(text, align, x, y, colour = this.style.getPropertyValue('--quiet')) {
    Object.assign(this.pen, {fillStyle: colour, textAlign: align});
    this.pen.fillText(text, x, y);
  }

  rule(...box) {
    this.pen.fillStyle = this.style.getPropertyValue('--rule');
    this.pen.fillRect(...box);
  }

  tick(text, x) {
    this.rule(x, this.bottom, 1, 5);
    this.label(text, 'center', x, this.height - 4);
  }

  // Returns the axis, having ruled it.
  verticalAxis(values, unit) {
    const y = logAxis(values, this.bottom, 16);
    for (const value of y.ticks) {
      this.rule(Chart.left, y(value), this.width, 1);
      this.label(`${value >= 1e5 ? value.toExponential(0) : brief(value)} ${unit}`, 'right', Chart.left - 4, y(value) + 4);
    }
    return y;
  }

  line(points, colour, dashes = []) {
    Object.assign(this.pen, {strokeStyle: colour, lineWidth: 1.5});
    this.pen.setLineDash(dashes);
    this.pen.beginPath();
    points.forEach((point) => this.pen.lineTo(...point));
    this.pen.stroke();
  }

  mark(x, y, side, colour, describe) {
    Object.assign(this.pen, {fillStyle: colour, globalAlpha: 0.75});
    this.pen.fillRect(x - side / 2, y - side / 2, side, side);
    this.pen.globalAlpha = 1;
    this.marks.push({x, y, describe});
  }

  point(x, y) {
    let [nearest, least] = [null, 12];
    for (const mark of this.marks) {
      const distance = Math.hypot(mark.x - x, mark.y - y);
      if (distance < least) [nearest, least] = [mark, distance];
    }
    this.caption.textContent = nearest ? nearest.describe() : `${this.hint} Point at a mark to name it.`;
  }
}

// The limit's line runs through the median limit of each half octave of size. A product's may be its arithmetic's.
class BandwidthChart extends Chart {
  hint = 'Size is the bytes that one call moves. The dashed line is a kernel that only moves them.';

  constructor(section, caches) {
    super(section);
    this.caches = caches;
  }

  static limitLines(points) {
    const bins = new Map();
    for (const point of points.filter((each) => each.limit > 0 && !each.operations)) {
      const key = `${point.target.threads} ${Math.round(2 * Math.log2(point.bytes))}`;
      if (!bins.has(key)) bins.set(key, []);
      bins.get(key).push({threads: point.target.threads, bytes: point.bytes, gbps: point.bytes / point.limit});
    }
    const middles = [...bins.values()].map((bin) => bin.sort((a, b) => a.gbps - b.gbps)[bin.length >> 1]);
    middles.sort((a, b) => a.bytes - b.bytes);
    const counts = [...new Set(middles.map((middle) => middle.threads))];
    return counts.map((threads) => middles.filter((middle) => middle.threads === threads));
  }

  draw(results) {
    const lines = BandwidthChart.limitLines(results);
    const x = logAxis(results.map((result) => result.bytes), Chart.left, this.width - 8);
    const y = this.verticalAxis(results.concat(...lines).map((point) => point.gbps), 'GB/s');
    for (let bytes = 1; bytes < 2 ** 44; bytes *= this.width > 700 ? 4 : 16) {
      if (x.has(bytes)) this.tick(size(bytes), x(bytes));
    }
    this.caches.forEach((bytes, level) => {
      if (!x.has(bytes)) return;
      this.rule(x(bytes), 14, 1, this.bottom - 14);
      this.label(`L${level + 1}`, 'center', x(bytes), 11);
    });
    for (const {bytes, gbps, target, problem, ns} of results) {
      this.mark(x(bytes), y(gbps), results.length > 3000 ? 2.5 : 6, target.colour,
          () => `${problem.label} on ${target.name}: ${duration(ns)}, ${gbps.toFixed(1)} GB/s`);
    }
    for (const line of lines) {
      const points = line.map((point) => [x(point.bytes), y(point.gbps)]);
      const [endX, endY] = points.at(-1);
      this.line([[points[0][0] - 10, points[0][1]], ...points], this.style.color, [5, 3]);
      this.label(lines.length > 1 ? `limit on ${line[0].threads}` : 'limit', 'right', endX + 8, endY - 9, this.style.color);
    }
  }
}

// A logarithmic axis has no place for an exact result, or for an infinite error.
const plottedUlp = (ulp) => Math.min(Math.max(Number(ulp) || (ulp === 0 ? 0 : Infinity), 0.1), 1e10);

// Inputs run from the most negative to the most positive, with a step for each exponent. The steps are longest near 1,
// where most functions have their detail.
class ErrorChart extends Chart {
  hint = 'The worst error for each exponent of the input, from 0.1 ulp up. The dashed line is the bound, and a large mark has wrong results.';

  draw(results) {
    const parts = results.flatMap((result) => result.accuracy.exponents);
    const exponents = parts.map((part) => part.exponent);
    const [least, most] = [Math.min(...exponents), Math.max(...exponents)];
    const middle = (Chart.left + this.width - 24) / 2;
    const stretched = (exponent) => Math.asinh(exponent / 8) - Math.asinh((least - 1) / 8);
    const x = (sign, exponent) => middle + sign * (middle - Chart.left - 8) * stretched(exponent) / stretched(most);
    const bounds = results.map((result) => result.accuracy.bound).filter((bound) => bound > 0);
    const y = this.verticalAxis([...bounds, ...parts.map((part) => plottedUlp(part.ulp))], 'ulp');
    this.tick('0', middle);
    const marked = this.width > 1000 ? [-24, -8, 0, 8, 24, 128] : [-16, 0, 16];
    for (const exponent of marked.filter((each) => each > least && each <= most)) {
      const text = exponent === 0 ? '1' : `2^${exponent}`;
      this.tick(text, x(1, exponent));
      this.tick(`\u2212${text}`, x(-1, exponent));
    }
    for (const bound of new Set(bounds)) this.line([[Chart.left, y(bound)], [this.width, y(bound)]], this.style.color, [5, 3]);
    for (const {accuracy, target} of results) {
      const places = accuracy.exponents.map((part) => ({part, at: [x(part.sign, part.exponent), y(plottedUlp(part.ulp))]}));
      this.line(places.map((place) => place.at).sort((a, b) => a[0] - b[0]), target.colour);
      for (const {part, at} of places) {
        this.mark(...at, part.wrong > 0 ? 6 : 2, target.colour,
            () => `${target.name}: ${brief(Number(part.ulp))} ulp at ${part.input}; ${part.wrong} wrong with this exponent`);
      }
    }
  }
}

class TradeoffChart extends Chart {
  hint = 'Lower is more accurate, and further right is faster.';

  draw(results) {
    const x = logAxis(results.map((result) => result.gbps), Chart.left, this.width - 8);
    const y = this.verticalAxis(results.map((result) => plottedUlp(result.accuracy.ulp)), 'ulp');
    for (const gbps of x.ticks) this.tick(`${brief(gbps)} GB/s`, x(gbps));
    const labelled = [];
    for (const {gbps, accuracy, target, problem} of results) {
      const at = [x(gbps), y(plottedUlp(accuracy.ulp))];
      this.mark(...at, 8, target.colour, () => `${problem.brief} on ${target.name}: ${accuracy.text}; ${gbps.toFixed(1)} GB/s`);
      const isClear = labelled.every((other) => Math.abs(other[0] - at[0]) > 130 || Math.abs(other[1] - at[1]) > 13);
      if (!isClear) continue;
      this.label(target.name, 'center', at[0], at[1] - 8, target.colour);
      labelled.push(at);
    }
  }
}
