// Makes each Copy button copy the code beside it.
"use strict";

async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.closest(".file") ? `${code.textContent}\n` : code.textContent);
    return "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(code);
    return document.execCommand("copy") ? "Copied" : "Selected";
  }
}

for (const button of document.querySelectorAll("button.copy")) {
  button.hidden = false;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    button.textContent = await copy(button.closest(".file, .command").querySelector("code"));
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
