// The article's sketch, for p5.js. Each frame draws every point and sorts every distance.
// Points are [x, y, color] in pixels.

window.startSketch = (points, k, canvasSize) =>
  new Promise((resolve) => {
    window.setup = () => {
      createCanvas(...canvasSize);
      noLoop(); // page_timing.js requests each frame.
      resolve();
    };
    window.draw = () => {
      clear();
      drawGrid();
      drawPoints(points);
      drawNeighbors(findNeighbors(points, k));
    };
    new p5();
  });

function drawGrid() {
  stroke(0, 0, 0, 100);
  strokeWeight(1);
  for (let x = 0; x < width; x += 10) line(x, 0, x, height);
  for (let y = 0; y < height; y += 10) line(0, y, width, y);
}

function drawPoints(points) {
  strokeWeight(10);
  for (const [color, members] of Map.groupBy(points, ([, , color]) => color)) {
    stroke(color);
    for (const [x, y] of members) point(x, y);
  }
}

function findNeighbors(points, k) {
  const byDistance = points.map((point) => [dist(point[0], point[1], mouseX, mouseY), point]);
  return byDistance.sort((a, b) => a[0] - b[0]).slice(0, k).map(([, point]) => point);
}

function drawNeighbors(neighbors) {
  const votes = Map.groupBy(neighbors, ([, , color]) => color);
  [[window.predictedColor]] = [...votes].sort((a, b) => b[1].length - a[1].length);
  strokeWeight(3);
  for (const [x, y, color] of neighbors) {
    stroke(color);
    line(mouseX, mouseY, x, y);
  }
  stroke(window.predictedColor);
  strokeWeight(10);
  point(mouseX, mouseY);
}
