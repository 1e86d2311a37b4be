// Typing into the Data tab as into a spreadsheet, across its pages. A cell is `#cell-<row>-<column>`.

import { getStorageId } from "./panels.js";

const isCell = (element) => element.matches?.("input[id^=cell-]");
const getCell = (row, column) => document.getElementById(`cell-${row}-${column}`);

/** `showCell(row, column)` must turn the grid to that cell's page synchronously. */
export function listenToGrid(showCell) {
  // Until something is typed, and after Escape, Tab moves the focus as it does anywhere.
  let isTyping = false;
  let firstColumn = null; // Where a run of Tabs began, and where Enter returns to.

  function stopTyping() {
    [isTyping, firstColumn] = [false, null];
  }

  function moveFocus(cell, row, column) {
    const storageId = getStorageId(cell);
    cell.blur(); // This enters its text, which may add the row.
    if (!getCell(row, column)) showCell(row, column);
    const nextCell = getCell(row, column) ?? cell;
    if (getStorageId(nextCell) !== storageId) return stopTyping(); // Another table has opened.
    nextCell.focus();
    nextCell.select();
    if (nextCell === cell) stopTyping(); // That was the end of the table.
  }

  document.addEventListener("pointerdown", stopTyping);
  document.addEventListener("focusin", ({ target }) => isCell(target) || stopTyping());
  document.addEventListener("input", ({ target }) => (isTyping = isCell(target)));
  document.addEventListener("keydown", (event) => {
    const { target, key, shiftKey, isComposing } = event;
    if (!isCell(target) || isComposing) return;
    const [row, column] = target.id.split("-").slice(1).map(Number);
    if (key === "Escape") {
      target.value = target.defaultValue;
      stopTyping();
    }
    if (key === "Enter") {
      event.preventDefault();
      moveFocus(target, row + 1, firstColumn ?? column);
      firstColumn = null;
    }
    if (key !== "Tab" || !isTyping) return;
    const columnCount = Number(target.closest("table").dataset.columns);
    const nextIndex = row * columnCount + column + (shiftKey ? -1 : 1);
    if (nextIndex < 0) return;
    event.preventDefault();
    firstColumn = nextIndex % columnCount ? (firstColumn ?? column) : null;
    moveFocus(target, Math.floor(nextIndex / columnCount), nextIndex % columnCount);
  });
}
