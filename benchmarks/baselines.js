// Maps in optimized JavaScript, computed pixel by pixel. Each baseline takes a workload,
// builds its data structures, and returns a function that predicts every `stride`-th pixel row.
// A cost is a Manhattan distance or a squared Euclidean distance.

import Flatbush from "flatbush";

/** Computes the cost of every point, and keeps the k smallest by insertion sort. */
function fitLinearScan(workload) {
  const { points, labels, slicePoint, pixelXs, k, isManhattan } = workload;
  const [pointCount, featureCount] = [labels.length, slicePoint.length];
  const createArray = () => new Float64Array(pointCount);
  const [pointXs, pointYs, sliceCosts, rowCosts] = Array.from({ length: 4 }, createArray);
  for (let i = 0; i < pointCount; i++) {
    pointXs[i] = points[i * featureCount];
    pointYs[i] = points[i * featureCount + 1];
    for (let j = 2; j < featureCount; j++) {
      sliceCosts[i] += computeCost(points[i * featureCount + j] - slicePoint[j], isManhattan);
    }
  }
  const [neighbors, costs] = [new Int32Array(k), new Float64Array(k)];
  const tally = new Float64Array(workload.classCount);

  const reduceNeighbors = workload.targets ? computeMean : findWinner;
  return createPredictor(workload, (y, results) => {
    // Only the x term varies along a row of pixels.
    for (let i = 0; i < pointCount; i++) {
      rowCosts[i] = sliceCosts[i] + computeCost(pointYs[i] - y, isManhattan);
    }
    for (let column = 0; column < pixelXs.length; column++) {
      findNeighbors(pixelXs[column], pointXs, rowCosts, isManhattan, neighbors, costs);
      results[column] = reduceNeighbors(workload, neighbors, costs, tally);
    }
  });
}

function computeCost(difference, isManhattan) {
  return isManhattan ? Math.abs(difference) : difference * difference;
}

/** Fills `neighbors` and `costs`, in ascending order of cost. */
function findNeighbors(x, pointXs, rowCosts, isManhattan, neighbors, costs) {
  const lastRank = costs.length - 1;
  for (let rank = 0; rank <= lastRank; rank++) costs[rank] = Infinity;
  let kthCost = Infinity;
  for (let i = 0; i < pointXs.length; i++) {
    const cost = rowCosts[i] + computeCost(pointXs[i] - x, isManhattan);
    if (cost >= kthCost) continue;
    let rank = lastRank;
    for (; rank > 0 && costs[rank - 1] > cost; rank--) {
      costs[rank] = costs[rank - 1];
      neighbors[rank] = neighbors[rank - 1];
    }
    costs[rank] = cost;
    neighbors[rank] = i;
    kthCost = costs[lastRank];
  }
}

/** Queries a packed R-tree, which supports only Euclidean distance in two features. */
function fitFlatbush(workload) {
  const { points, labels, pixelXs, k, isWeighted } = workload;
  const index = new Flatbush(labels.length);
  for (let i = 0; i < points.length; i += 2) index.add(points[i], points[i + 1]);
  index.finish();
  const [costs, tally] = [new Float64Array(k), new Float64Array(workload.classCount)];
  const pixelSpacing = 1.001 * Math.abs(pixelXs[1] - pixelXs[0]);

  const reduceNeighbors = workload.targets ? computeMean : findWinner;
  return createPredictor(workload, (y, results) => {
    let searchRadius = Infinity;
    for (let column = 0; column < pixelXs.length; column++) {
      const x = pixelXs[column];
      const neighbors = index.neighbors(x, y, k, searchRadius);
      for (let rank = isWeighted ? 0 : k - 1; rank < k; rank++) {
        const i = 2 * neighbors[rank];
        costs[rank] = computeCost(points[i] - x, false) + computeCost(points[i + 1] - y, false);
      }
      // The next pixel has these k points within this radius, which keeps its search queue short.
      searchRadius = Math.sqrt(costs[k - 1]) + pixelSpacing;
      results[column] = reduceNeighbors(workload, neighbors, costs, tally);
    }
  });
}

/** The class with the largest vote total. In a tie, the class with the nearest neighbor. */
function findWinner({ labels, k, isWeighted, isManhattan }, neighbors, costs, tally) {
  for (let label = 0; label < tally.length; label++) tally[label] = 0;
  for (let rank = 0; rank < k; rank++) {
    const weight = isWeighted ? 1 / (isManhattan ? costs[rank] : Math.sqrt(costs[rank])) : 1;
    tally[labels[neighbors[rank]]] += weight;
  }
  let winner = labels[neighbors[0]];
  for (let rank = 1; rank < k; rank++) {
    const label = labels[neighbors[rank]];
    if (tally[label] > tally[winner]) winner = label;
  }
  return winner;
}

function computeMean({ targets, k, isWeighted, isManhattan }, neighbors, costs) {
  let total = 0;
  let totalWeight = 0;
  for (let rank = 0; rank < k; rank++) {
    const weight = isWeighted ? 1 / (isManhattan ? costs[rank] : Math.sqrt(costs[rank])) : 1;
    total += weight * targets[neighbors[rank]];
    totalWeight += weight;
  }
  return total / totalWeight;
}

function createPredictor({ pixelXs, pixelYs, targets }, predictRow) {
  const width = pixelXs.length;
  return (stride) => {
    const ResultArray = targets ? Float64Array : Uint8Array;
    const results = new ResultArray(width * Math.ceil(pixelYs.length / stride));
    for (let row = 0; row * stride < pixelYs.length; row++) {
      predictRow(pixelYs[row * stride], results.subarray(row * width, (row + 1) * width));
    }
    return results;
  };
}

globalThis.baselines = { fitLinearScan, fitFlatbush };
