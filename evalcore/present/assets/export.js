// Small buttons that save a chart as SVG or PNG, and a table as CSV or Markdown.
const EXPORT_SIZE = { width: 900, height: 560 };
const PAPER_FONT = "Helvetica, Arial, 'PingFang TC', 'Microsoft JhengHei', 'Noto Sans CJK TC', sans-serif";
const PAPER = {
  font: { color: "#1d232b", family: PAPER_FONT, size: 16 },
  xaxis: { gridcolor: "#e3e6ea" },
  yaxis: { gridcolor: "#e3e6ea" },
};

function saveFile(blob, name, extension) {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(blob),
    download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80).toLowerCase()}.${extension}`,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function asPng(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const scale = Math.max(2, 2000 / image.width);
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width * scale, height: image.height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

// A plotly figure as dark on white, whatever the page's theme.
async function figureSvg({ data, layout }) {
  const { template, font, hoverlabel, ...own } = structuredClone(layout);
  const paper = { template: { layout: PAPER }, paper_bgcolor: "#fff", plot_bgcolor: "#fff", margin: { l: 90, r: 30, t: 80, b: 70 } };
  const size = { width: EXPORT_SIZE.width, height: Math.max(Math.min(1.4 * layout.height, EXPORT_SIZE.height), layout.height, 220) };
  const address = await Plotly.toImage({ data: structuredClone(data), layout: { ...own, ...paper } }, { format: "svg", ...size });
  return decodeURIComponent(address.slice(address.indexOf(",") + 1));
}

// `svg` is a function that gives the chart, and `files` holds the table's text by extension. Either may be missing.
function showExports(parent, words, name, svg, files) {
  const makers = {};
  if (svg) {
    makers.SVG = async () => saveFile(new Blob([await svg()], { type: "image/svg+xml" }), name, "svg");
    makers.PNG = async () => saveFile(await asPng(await svg()), name, "png");
  }
  if (files?.csv) makers.CSV = () => saveFile(new Blob([files.csv], { type: "text/csv" }), name, "csv");
  if (files?.md) makers.Markdown = () => saveFile(new Blob([files.md], { type: "text/markdown" }), name, "md");
  const line = parent.querySelector(".exports") ?? parent.appendChild(document.createElement("div"));
  line.className = "exports";
  line.style.cssText = "text-align: right; font-size: 0.72rem; line-height: 1; opacity: 0.72";
  line.replaceChildren(
    words.saveAs,
    ...Object.entries(makers).map(([format, onclick]) => {
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: format, onclick });
      button.ariaLabel = words.save.replace("{format}", format).replace("{name}", () => name);
      button.style.cssText = "all: revert; padding: 0.42rem 0.3rem; border: 0; background: none; color: inherit; font: inherit; text-decoration: underline; cursor: pointer";
      return button;
    }),
  );
}
