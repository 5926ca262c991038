// Keeps a page up to date: fetches it again, and swaps in each [data-live] part that has changed.
"use strict";

const POLL_MILLISECONDS = 2000;
const isOpen = (page) => page.getElementById("status")?.dataset.open;

function swapIn(fresh) {
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    // Rewriting a part would take the reader's place in it, and make a screen reader repeat it.
    const isInUse = part.contains(document.activeElement) || part.querySelector("details[open]");
    if (next && !isInUse && next.innerHTML !== part.innerHTML) part.innerHTML = next.innerHTML;
  }
  document.title = fresh.title;
}

async function poll() {
  const offline = document.getElementById("offline");
  try {
    if (!document.hidden) {
      const response = await fetch(location.href);
      if (!response.ok) throw new Error(response.statusText);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      if (isOpen(fresh) !== isOpen(document)) return location.reload();
      swapIn(fresh);
      offline.hidden = true;
    }
  } catch {
    offline.hidden = false;
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

setTimeout(poll, POLL_MILLISECONDS);
