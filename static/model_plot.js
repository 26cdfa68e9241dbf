"use strict";

const rows = JSON.parse(document.getElementById("chart-data").textContent);
const AXES = {
  cost_per_thousand: { title: "Cost of 1,000 replies", format: FORMATS.cost },
  duration_ms: { title: "Duration of one reply", format: FORMATS.duration_ms },
};
const buttons = document.querySelectorAll("[data-against]");
let against = buttons[0].dataset.against;

function datasets() {
  const models = [...new Set(rows.map((row) => row.model))];
  return models.map((model, index) => ({
    label: model,
    data: rows
      .filter((row) => row.model === model && row[against] !== null)
      .map(({ [against]: x, percent: y, interval: [low, high], version, url }) => ({ x, y, low, high, version, url })),
    borderColor: COLOURS[index % COLOURS.length],
    backgroundColor: COLOURS[index % COLOURS.length],
    pointStyle: SHAPES[index % SHAPES.length],
    pointRadius: 6,
    clip: false,
  }));
}

const versionNames = {
  id: "versionNames",
  afterDatasetDraw({ ctx, data }, { index, meta }) {
    ctx.save();
    Object.assign(ctx, { fillStyle: Chart.defaults.color, font: `12px ${Chart.defaults.font.family}` });
    data.datasets[index].data.forEach(({ version }, position) => {
      const { x, y } = meta.data[position];
      ctx.fillText(`v${version}`, x + 10, y - 6);
    });
    ctx.restore();
  },
};

function describe({ dataset, raw }) {
  return `v${raw.version} on ${dataset.label}: ${FORMATS.percent(raw.y)}, ${AXES[against].format(raw.x)}`;
}

const chart = new Chart("chart", {
  type: "scatter",
  plugins: [intervals, versionNames],
  options: {
    animation: false,
    maintainAspectRatio: false,
    layout: { padding: { top: 20, right: 32 } },
    interaction: { mode: "nearest", intersect: false },
    onClick: (event, [hit]) => hit && location.assign(chart.data.datasets[hit.datasetIndex].data[hit.index].url),
    scales: {
      x: { min: 0, title: { display: true }, ticks: { maxTicksLimit: 6, callback: (value) => AXES[against].format(value) } },
      y: { min: 0, max: 100, ticks: { maxTicksLimit: 6, callback: FORMATS.percent } },
    },
    plugins: {
      legend: { position: "bottom", align: "start", labels: { usePointStyle: true, boxHeight: 7 } },
      tooltip: { callbacks: { label: describe } },
    },
  },
});

function choose(button) {
  against = button.dataset.against;
  buttons.forEach((other) => other.setAttribute("aria-pressed", other === button));
  chart.data.datasets = datasets();
  chart.options.scales.x.title.text = AXES[against].title;
  chart.update();
}

buttons.forEach((button) => button.addEventListener("click", () => choose(button)));
// Where nothing has a price, as with embedded models, duration is what they cost.
choose(rows.some((row) => row.cost_per_thousand) ? buttons[0] : buttons[1]);
