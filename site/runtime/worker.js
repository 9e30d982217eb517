// Runs stepcheck in Pyodide, away from the page. Each message to the page names the stage that it has reached.
import { loadPyodide } from "./pyodide.mjs";

const ARCHIVES = ["libraries.zip", "stepcheck.zip"];

// Pyodide reports no progress, and waits for ever on a failed download. So every download passes through here.
const download = fetch;
let bytes = 0;
self.fetch = async (url) => {
  try {
    // A stored copy is used only if it is current: an old checker might misread a new page's exercises.
    const response = await download(url, { cache: "no-cache" });
    if (!response.ok) throw new Error(`${url}: ${response.status}`);
    const count = (chunk) => postMessage({ stage: "downloading", bytes: (bytes += chunk.length) });
    await response.clone().body.pipeTo(new WritableStream({ write: count }));
    return response;
  } catch (error) {
    postMessage({ stage: "unavailable" });
    throw error;
  }
};

async function load() {
  const [python, ...archives] = await Promise.all([
    loadPyodide({ stdLibURL: new URL("stdlib.zip", import.meta.url).href }),
    ...ARCHIVES.map(async (name) => new Uint8Array(await (await fetch(name)).arrayBuffer())),
  ]);
  postMessage({ stage: "starting" });
  ARCHIVES.forEach((name, place) => {
    python.FS.writeFile(`/${name}`, archives[place]);
    python.pyimport("sys").path.append(`/${name}`);
  });
  return python.pyimport("reply").reply;
}

const loaded = load();

onmessage = async ({ data: request }) => {
  let failure = "unavailable";
  try {
    const reply = await loaded;
    failure = "crashed";
    postMessage({ stage: "checking" });
    postMessage({ stage: "done", html: reply(JSON.stringify(request)) });
  } catch (error) {
    console.warn(error);
    postMessage({ stage: failure });
  }
};
