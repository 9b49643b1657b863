for (const holder of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(holder.dataset.figure);
  layout.font = { family: getComputedStyle(holder).fontFamily };
  Plotly.newPlot(holder, data, layout, { displayModeBar: false, responsive: true });
}
