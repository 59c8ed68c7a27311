// Loading the files that lie beside a page.

const FILES_KEPT = 40;
const loadedFiles = new Map();

// Every data file is one call of this. A page opened from disk may load scripts, but may not fetch.
window.receiveData = (data) => {
  document.currentScript.data = data;
};

/** The file's data, or null where it is missing or damaged. */
function loadFile(url) {
  if (!loadedFiles.has(url)) {
    if (loadedFiles.size >= FILES_KEPT) loadedFiles.delete(loadedFiles.keys().next().value);
    const script = html("script", { src: url });
    const loading = new Promise((resolve) => {
      script.onload = script.onerror = () => {
        script.remove();
        resolve(script.data ?? null);
      };
    });
    loadedFiles.set(url, loading);
    document.head.append(script);
  }
  return loadedFiles.get(url);
}
