// Draws each Plotly figure that the server put into the page, in the page's current colours.
"use strict";

const LABEL_CHARACTERS_ON_A_PHONE = 22;

function draw(element) {
  const { data, layout } = JSON.parse(document.getElementById(element.dataset.figure).textContent);
  const style = getComputedStyle(element);
  const colour = (name) => style.getPropertyValue(name).trim();
  Object.assign(layout.template.layout, {
    colorway: [colour("--accent")],
    font: { color: colour("--ink"), family: style.fontFamily, size: 12 },
    hoverlabel: { bgcolor: colour("--panel"), font: { color: colour("--ink") } },
  });
  layout.xaxis.gridcolor = colour("--rule");
  if (element.clientWidth < 480) {
    const shorten = (label) => label.slice(label.indexOf("/") + 1).slice(0, LABEL_CHARACTERS_ON_A_PHONE);
    Object.assign(layout.yaxis, { tickvals: data[0].y, ticktext: data[0].y.map(shorten) });
  }
  Plotly.react(element, data, layout, { displayModeBar: false, responsive: true });
}

function drawAll() {
  document.querySelectorAll("[data-figure]").forEach(draw);
}

drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
