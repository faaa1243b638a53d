// Reads raw pixels from a canvas. A screenshot costs three times as much: it resizes the window, passes through the
// compositor and arrives as a PNG that must be decoded.

const canvas = Object.assign(document.createElement("canvas"), { width: TILE_WIDTH, height: TILE_HEIGHT });
const context = canvas.getContext("2d", { willReadFrequently: true });
canvas.style.visibility = "hidden"; // Else the window is drawn again for each table, for nobody to see.

// Runs leave in small messages, because each copy that Chromium makes of a large one costs fresh pages of memory.
const runs = new Uint32Array(12_000);
const tile = new Uint32Array(TILE_WIDTH * TILE_HEIGHT);

// The ways onto the canvas, quickest first. They give the same pixels. Each returns a function that draws the paper
// at an offset, or nothing if it cannot draw this table.
const ROUTES = {
  // The experimental HTML-in-canvas API.
  async element() {
    await new Promise((painted) => {
      canvas.onpaint = painted;
      canvas.requestPaint();
    });
    return (x, y) => context.drawElementImage(paper, x, y);
  },
  // A copy of the paper in an SVG image, which is laid out a second time.
  async svg() {
    const image = await (copy ??= copyOfPaper());
    return image && ((x, y) => context.drawImage(image, x, y));
  },
};
let route = null;
let copy = null; // Whatever changes the table forgets it.

// What a copy would draw otherwise: controls, whose state is not in their markup, and lengths that follow the window.
const CONTROL = "input, select, textarea, button, meter, progress, canvas";
const WINDOW_LENGTH = /\d[dsl]?v(?:[whib]|min|max)\b/i;

async function copyOfPaper() {
  const styles = all(root, "[style]").map((element) => element.getAttribute("style"));
  if (root.querySelector(CONTROL) || WINDOW_LENGTH.test(styles.join())) return null;
  const size = `width="${parseInt(paper.style.width)}" height="${parseInt(paper.style.height)}"`;
  const markup = `<svg xmlns="http://www.w3.org/2000/svg" ${size}><foreignObject ${size}>
    <div xmlns="http://www.w3.org/1999/xhtml" lang="en" style="${paper.style.cssText}">
    <style><![CDATA[${stylesheet.replaceAll(":host", ".tablet-stage")}]]></style>
    <div class="tablet-stage" style="${stage.style.cssText}">${new XMLSerializer().serializeToString(root.firstChild)}</div>
    </div></foreignObject></svg>`;
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(markup.toWellFormed())}` });
  // It fails for the names and characters that HTML allows and XML does not.
  return image.decode().then(() => image, () => null);
}

// A route is used only if it proves to draw a marker far outside the window in its right place.
async function chooseRoute() {
  canvas.setAttribute("layoutsubtree", "");
  canvas.setAttribute("content", "drawable");
  paper.setAttribute("drawable", "");
  paper.replaceWith(canvas);
  canvas.append(paper);
  for (route of Object.keys(ROUTES)) {
    if (await drawsMarker().catch(() => false)) return route;
    canvas.replaceWith(paper);
  }
  return (route = null);
}

async function drawsMarker() {
  await show('<table><tr><td><div style="margin:20000px 0 0 9000px;width:1px;height:1px;background:#010203"></div>');
  const [x, y] = boxOf(root.querySelector("div"));
  let sent = "";
  await sendRuns(x, y, 2, 1, (text) => (sent += text));
  return sent === btoa("\x01\x02\x03\x01\xff\xff\xff\x01");
}

// Sends a part of the paper, at most a tile wide, in base64, unless only a screenshot can show it.
// Each four bytes are a run: red, green, blue, length.
async function sendRuns(left, top, width, height, send = sendToPython) {
  const drawAt = await ROUTES[route]?.();
  for (let done = 0; drawAt && done < height; done += TILE_HEIGHT) {
    const rect = { width, height: Math.min(TILE_HEIGHT, height - done) };
    context.clearRect(0, 0, TILE_WIDTH, TILE_HEIGHT);
    drawAt(-left, -top - done);
    // Unlike `getImageData`, a frame can be copied into the same buffer every time.
    const frame = new VideoFrame(canvas, { timestamp: 0 });
    await frame.copyTo(tile, { rect });
    encodeRuns(rect.width * rect.height, frame.format.startsWith("BGR"), send);
    frame.close();
  }
}

function encodeRuns(size, blueFirst, send) {
  for (let end = 0; end < size; ) {
    let count = 0;
    for (let start = end; start < size && count < runs.length; start = end) {
      const limit = Math.min(start + 255, size);
      const color = tile[start];
      while (end < limit && tile[end] === color) end++;
      const rgb = blueFirst ? ((color & 0xff) << 16) | (color & 0xff00) | ((color >> 16) & 0xff) : color & 0xffffff;
      runs[count++] = rgb | ((end - start) << 24);
    }
    const bytes = new Uint8Array(runs.buffer, 0, 4 * count);
    send(bytes.toBase64?.() ?? btoa(String.fromCharCode.apply(null, bytes)));
  }
}
