"use strict";

// What charts.js and model_plot.js share.
const COLOURS = ["#4a7de8", "#d9822b", "#2ea36b", "#b05fd6", "#d6566a", "#2fa3b5", "#8a93a3"];
const SHAPES = ["circle", "rect", "triangle", "rectRot"];
const FORMATS = {
  composite: (value) => value.toFixed(1),
  replies: (value) => value.toLocaleString(),
  percent: (value) => `${Math.round(value)}%`,
  cost: (value) => `$${Number(value.toPrecision(3))}`,
  duration_ms: (value) => `${Number((value / 1000).toPrecision(3))} s`,
};

const intervals = {
  id: "intervals",
  beforeDatasetDraw({ ctx, scales, data }, { index, meta }) {
    const { data: points, borderColor } = data.datasets[index];
    ctx.save();
    Object.assign(ctx, { strokeStyle: borderColor, lineWidth: 1.5, globalAlpha: 0.9 });
    const cap = data.labels.length > 45 ? 1 : 5;
    points.forEach(({ low, high }, position) => {
      if (low === undefined) return;
      const { x } = meta.data[position];
      const [bottom, top] = [low, high].map((value) => scales.y.getPixelForValue(value));
      ctx.stroke(new Path2D(`M${x - cap} ${top}h${2 * cap}m${-cap} 0V${bottom}m${-cap} 0h${2 * cap}`));
    });
    ctx.restore();
  },
};

Chart.defaults.color = getComputedStyle(document.querySelector(".help")).color;
Chart.defaults.borderColor = "#8884";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
