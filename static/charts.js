"use strict";

const { labels, lines } = JSON.parse(document.getElementById("chart-data").textContent);
const TOPS = { percent: 100, composite: 10 };
const buttons = document.querySelectorAll("[data-metric]");
let metric = buttons[0].dataset.metric;

// Each point holds [value, low, high] for every metric. An unknown value leaves a gap.
function datasets() {
  return lines.map((line, index) => ({
    label: line.label,
    data: line.points.map(({ x, url, [metric]: [y, low, high] }) => ({ x, y, low, high, url })),
    borderColor: COLOURS[index % COLOURS.length],
    backgroundColor: COLOURS[index % COLOURS.length],
    pointBackgroundColor: line.points.map(({ earlier }) => (earlier ? "transparent" : COLOURS[index % COLOURS.length])),
    pointStyle: SHAPES[index % SHAPES.length],
    pointRadius: labels.length > 45 ? 2 : 5,
    borderWidth: 2,
    clip: false,
  }));
}

function describe({ dataset, raw }) {
  const format = FORMATS[metric];
  const range = raw.low === undefined ? "" : ` (${format(raw.low)} to ${format(raw.high)})`;
  return `${format(raw.y)}${range} · ${dataset.label}`;
}

const chart = new Chart("chart", {
  type: "line",
  data: { labels, datasets: datasets() },
  plugins: [intervals],
  options: {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "nearest", intersect: false },
    onClick: (event, [hit]) => hit && location.assign(chart.data.datasets[hit.datasetIndex].data[hit.index].url),
    scales: {
      x: { offset: true, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
      y: { min: 0, suggestedMax: TOPS[metric], ticks: { maxTicksLimit: 6, callback: (value) => FORMATS[metric](value) } },
    },
    plugins: {
      legend: { position: "bottom", align: "start", labels: { usePointStyle: true, boxHeight: 7 } },
      tooltip: { callbacks: { label: describe } },
    },
  },
});

for (const button of buttons) {
  button.addEventListener("click", () => {
    metric = button.dataset.metric;
    buttons.forEach((other) => other.setAttribute("aria-pressed", other === button));
    chart.data.datasets = datasets();
    const tops = chart.data.datasets.flatMap(({ data }) => data.map(({ y, high }) => high ?? y ?? 0));
    chart.options.scales.y.suggestedMax = TOPS[metric] ?? (Math.max(...tops) || 1);
    chart.update();
  });
}
