// A host shows this page at any depth. The site's root is the nearest folder above that has its icon.
"use strict";

function lookIn(folder) {
  const icon = new Image(20, 20);
  icon.alt = "";
  icon.onload = () => {
    const sheet = { rel: "stylesheet", href: new URL("static/site.css", folder) };
    document.head.append(Object.assign(document.createElement("link"), sheet));
    document.querySelector(".home").prepend(icon);
    for (const link of document.links) link.href = new URL("index.html", folder);
  };
  icon.onerror = () => folder.pathname === "/" || lookIn(new URL("..", folder));
  icon.src = new URL("static/icon.svg", folder);
}

lookIn(new URL(".", location.href));
