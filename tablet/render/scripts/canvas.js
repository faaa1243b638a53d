// Reads raw pixels through the HTML-in-canvas API. A screenshot costs about twice as much: it resizes the window,
// passes through the compositor and arrives as a PNG that must be decoded.

const canvas = Object.assign(document.createElement("canvas"), { width: TILE_WIDTH, height: TILE_HEIGHT });
const context = canvas.getContext("2d", { willReadFrequently: true });

// Runs leave in small messages, because each copy that Chromium makes of a large one costs fresh pages of memory.
const runs = new Uint32Array(12_000);
const tile = new Uint32Array(TILE_WIDTH * TILE_HEIGHT);

// The API is young, so it is used only if it proves to draw a marker far outside the window in its right place.
async function enableCanvas() {
  canvas.setAttribute("layoutsubtree", "");
  canvas.setAttribute("content", "drawable");
  paper.setAttribute("drawable", "");
  paper.replaceWith(canvas);
  canvas.append(paper);
  try {
    const marker = '<div style="margin:20000px 0 0 9000px;width:1px;height:1px;background:#010203"></div>';
    await show(`<table><tr><td>${marker}`);
    const [x, y] = boxOf(root.querySelector("div"));
    let sent = "";
    await sendRuns(x, y, 2, 1, (text) => (sent += text));
    if (sent === btoa("\x01\x02\x03\x01\xff\xff\xff\x01")) return true;
  } catch {
    // Not in this browser.
  }
  canvas.replaceWith(paper);
  return false;
}

// Sends a part of the paper, at most a tile wide, in base64. Each four bytes are a run: red, green, blue, length.
async function sendRuns(left, top, width, height, send = sendToPython) {
  await new Promise((painted) => {
    canvas.onpaint = painted;
    canvas.requestPaint();
  });
  for (let done = 0; done < height; done += TILE_HEIGHT) {
    const rect = { width, height: Math.min(TILE_HEIGHT, height - done) };
    context.clearRect(0, 0, TILE_WIDTH, TILE_HEIGHT);
    context.drawElementImage(paper, -left, -top - done);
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
    send(new Uint8Array(runs.buffer, 0, 4 * count).toBase64());
  }
}
