/** Turns a figure into a PNG, with Chart.js on a Skia canvas. It runs in a thread of its own: see `Painter`. */
import { createRequire } from 'node:module';
import { type Canvas, createCanvas, GlobalFonts, ImageData, type SKRSContext2D } from '@napi-rs/canvas';
import { Chart, type ChartConfiguration, type ChartDataset, type Scale } from 'chart.js/auto';
import type { Axis, Cells, Figure, Image, Plot, Series } from './figure.js';

type Configuration = ChartConfiguration<'scatter'>;

const family = 'DejaVu Sans';
const ink = '#30363f';
/** Okabe and Ito's, which the colour-blind can tell apart. */
const palette = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000'];

/** In pixels. An image's longer side is `image`, and its shorter one at least `thinnestImage`. */
export const sizes = {
  title: 44,
  plot: { width: 1000, height: 420 },
  image: 768,
  thinnestImage: 96,
  scale: 20,
  /** Around an image and its colour scale, for the axes. */
  margin: { left: 84, top: 12, bottom: 60, right: 28, scale: 100 },
};

GlobalFonts.registerFromPath(createRequire(import.meta.url).resolve('dejavu-fonts-ttf/ttf/DejaVuSans.ttf'), family);
Object.assign(Chart.defaults, { animation: false, responsive: false, devicePixelRatio: 1, color: ink });
Object.assign(Chart.defaults.font, { family: `"${family}"`, size: 14 });

/** With the digits that tell neighbours apart, which are many on a narrow axis far from 0. */
function formatTick(value: number | string): string {
  const round = Number(Number(value).toPrecision(14));
  const isPlain = round === 0 || (Math.abs(round) >= 1e-3 && Math.abs(round) < 1e7);
  return (isPlain ? String(round) : round.toExponential().replace('+', '')).replaceAll('-', '−');
}

/** Chart.js also puts ticks between the powers of ten, which crowd a long axis. */
function keepPowersOfTen(scale: Scale): void {
  const powers = scale.ticks.filter(({ value }) => Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-9);
  if (powers.length > 2) scale.ticks = powers;
}

function scaleOf({ label, range, logarithmic, whole, reversed }: Axis): object {
  const isSpan = range && range[0] !== range[1];
  return {
    type: logarithmic ? 'logarithmic' : 'linear',
    title: { display: true, text: label },
    reverse: range ? range[0] > range[1] : reversed,
    ...(isSpan && { min: Math.min(...range), max: Math.max(...range) }),
    ...(logarithmic && { afterBuildTicks: keepPowersOfTen }),
    ticks: {
      callback: formatTick,
      includeBounds: false,
      maxRotation: 0,
      autoSkipPadding: 16,
      ...(whole && { precision: 0 }),
    },
  };
}

function datasetOf({ style, name, points }: Series, index: number): ChartDataset<'scatter'> {
  const colour = palette[index % palette.length];
  const common = { label: name, data: points, borderColor: colour, backgroundColor: colour };
  const line = { ...common, showLine: true, pointRadius: 0, borderWidth: 1.5, borderJoinStyle: 'round' } as const;
  switch (style) {
    case 'line':
      return { ...line, pointRadius: points.length === 1 ? 3 : 0 };
    case 'stems':
      return { ...line, data: points.flatMap((top) => [{ ...top, y: 0 }, top, { ...top, y: Number.NaN }]) };
    case 'dots':
      return {
        ...common,
        backgroundColor: `${colour}b0`,
        borderWidth: 0,
        pointRadius: points.length > 2000 ? 1.2 : 2.5,
      };
    case 'marks':
      return { ...common, backgroundColor: 'transparent', borderWidth: 2, pointRadius: 6, clip: false, order: -1 };
  }
}

function chartOn(canvas: Canvas, options: Configuration['options'], datasets: ChartDataset<'scatter'>[] = []): Canvas {
  const copy = createCanvas(canvas.width, canvas.height);
  const chart = new Chart(copy as never, { type: 'scatter', data: { datasets }, options });
  canvas.getContext('2d').drawImage(copy, 0, 0);
  // Chart.js keeps every chart until it is destroyed, and then clears its canvas.
  chart.destroy();
  return canvas;
}

function drawPlot({ title, x, y, series }: Plot): Canvas {
  const options = {
    layout: { padding: { left: 12, right: 28, top: 8, bottom: 8 } },
    scales: { x: scaleOf(x), y: scaleOf(y) },
    plugins: {
      title: { display: Boolean(title), text: title, font: { weight: 'normal' } },
      legend: {
        display: series.some(({ name }) => name),
        align: 'end',
        labels: { usePointStyle: true, boxHeight: 8, filter: ({ text }) => Boolean(text) },
      },
    },
  } satisfies Configuration['options'];
  return chartOn(createCanvas(sizes.plot.width, sizes.plot.height), options, series.map(datasetOf));
}

function greysOf({ columns, rows, values }: Cells, [black, white]: [number, number]): Canvas {
  const pixels = new Uint8ClampedArray(4 * values.length);
  values.forEach((value, cell) => {
    pixels.fill((255 * (value - black)) / (white - black), 4 * cell, 4 * cell + 3);
    pixels[4 * cell + 3] = Number.isNaN(value) ? 0 : 255;
  });
  const canvas = createCanvas(columns, rows);
  canvas.getContext('2d').putImageData(new ImageData(pixels, columns, rows), 0, 0);
  return canvas;
}

/** An axis beside an image: of a fixed thickness, so that the image's place is known, and with no lines across it. */
function borderOf(axis: Axis, position: 'left' | 'right' | 'bottom', thickness: number): object {
  const extent = position === 'bottom' ? 'height' : 'width';
  const noOverhang = { paddingLeft: 0, paddingRight: 0, paddingTop: 0, paddingBottom: 0 };
  return {
    ...scaleOf(axis),
    position,
    grid: { drawOnChartArea: false, tickColor: ink },
    afterFit: (scale: Scale) => Object.assign(scale, noOverhang, { [extent]: thickness }),
  };
}

function drawImage({ x, y, scale, aspect, cells }: Image): Canvas[] {
  const { left, top, bottom, right, scale: scaleAxis } = sizes.margin;
  const [width, height] = [aspect, 1 / aspect].map((share) =>
    Math.max(sizes.thinnestImage, Math.round(sizes.image * Math.min(share, 1))),
  );
  const framed = (greys: Canvas, [before, across, after]: number[], options: Configuration['options']): Canvas => {
    const canvas = createCanvas(before + across + after, top + height + bottom);
    const context = canvas.getContext('2d');
    context.imageSmoothingEnabled = false;
    context.drawImage(greys, before, top, across, height);
    return chartOn(canvas, { ...options, plugins: { legend: { display: false } } });
  };
  const ramp = { columns: 1, rows: 256, values: new Float64Array(256).map((_, row) => 255 - row) };
  return [
    framed(greysOf(cells, scale.range), [left, width, right], {
      layout: { padding: { top, right } },
      scales: { x: borderOf(x, 'bottom', bottom), y: borderOf(y, 'left', left) },
    }),
    framed(greysOf(ramp, [0, 255]), [0, sizes.scale, scaleAxis], {
      layout: { padding: { top, bottom } },
      scales: { x: { display: false }, y: borderOf(scale, 'right', scaleAxis) },
    }),
  ];
}

/** Cut short where it is too wide. */
function writeTitle(context: SKRSContext2D, title: string, width: number): void {
  Object.assign(context, { font: `16px "${family}"`, fillStyle: ink, textAlign: 'center', textBaseline: 'middle' });
  const letters = Array.from(title);
  const shown = (count: number): string => letters.slice(0, count).join('') + (count < letters.length ? '…' : '');
  let count = letters.length;
  while (context.measureText(shown(count)).width > width - 24) count--;
  context.fillText(shown(count), width / 2, sizes.title / 2 + 2);
}

export default function draw(figure: Figure): Buffer {
  const rows = 'image' in figure ? [drawImage(figure.image)] : figure.plots.map((plot) => [drawPlot(plot)]);
  const width = rows[0].reduce((sum, panel) => sum + panel.width, 0);
  const canvas = createCanvas(width, sizes.title + rows.length * rows[0][0].height);
  const context = canvas.getContext('2d');
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  writeTitle(context, figure.title, width);
  for (const [row, panels] of rows.entries()) {
    let left = 0;
    for (const panel of panels) {
      context.drawImage(panel, left, sizes.title + row * panel.height);
      left += panel.width;
    }
  }
  return canvas.toBuffer('image/png');
}
