// The page's fixed elements. The files in this folder share one scope, and page.py calls their functions by name.

// The paper is what an image shows. The stage, on which a table is laid out, is shifted onto it.
const paper = document.body.appendChild(document.createElement("div"));
const stage = paper.appendChild(document.createElement("div"));
document.body.style.margin = "0";
paper.style.cssText = "position:relative;background:white;visibility:visible";
stage.style.cssText = `position:absolute;width:${LAYOUT_WIDTH}px;contain:layout`;
const MARGIN = 4;
let margin = MARGIN;

// A shadow root keeps the names and ids in a table from shadowing properties of `document` and `window`.
const root = stage.attachShadow({ mode: "open" });
const sheet = new CSSStyleSheet();
let stylesheet = "";
root.adoptedStyleSheets = [sheet];

const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

const all = (node, selector) => [...node.querySelectorAll(selector)];
const hasText = (node) => /\S/.test(node.textContent);
const isWording = (node) => hasText(node) && !node.parentElement.closest(".reference"); // Not a footnote mark.
const ownCells = () => all(root.firstChild, ":scope > * > tr > :is(td, th)");

function* visibleTexts(element, wanted) {
  for (const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    const node = walker.currentNode;
    if (wanted(node) && node.parentElement.checkVisibility({ visibilityProperty: true })) yield node;
  }
}

function force(element, declarations) {
  for (const [name, value] of Object.entries(declarations)) element.style.setProperty(name, value, "important");
}

function setStylesheet(css) {
  sheet.replaceSync((stylesheet = css));
  const look = getComputedStyle(stage);
  paper.style.background = look.getPropertyValue("--page") || "white";
  margin = Number(look.getPropertyValue("--margin") || MARGIN);
}

// Red, green, blue and alpha, from 0 to 255, whichever way the colour is written.
function channels(color) {
  if (color.startsWith("rgb(")) return [...color.match(/[\d.]+/g).map(Number), 255];
  if (color === "rgba(0, 0, 0, 0)") return [0, 0, 0, 0];
  pen.clearRect(0, 0, 1, 1);
  pen.fillStyle = color;
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data];
}

// X, y, width and height on the paper, rounded as the browser rounds what it paints.
function boxOf(element, origin = paper.getBoundingClientRect()) {
  const rect = element.getBoundingClientRect();
  const [x, y] = [Math.round(rect.left - origin.left), Math.round(rect.top - origin.top)];
  return [x, y, Math.round(rect.right - origin.left) - x, Math.round(rect.bottom - origin.top) - y];
}
