// Follows a submission. When its status changes, the server renders the page afresh.
"use strict";

const POLL_MILLISECONDS = 1000;
const panel = document.getElementById("status");

function setText(id, text) {
  const element = document.getElementById(id);
  // Rewriting unchanged text would make a screen reader repeat it.
  if (element.textContent !== text) element.textContent = text;
}

async function poll() {
  try {
    const response = await fetch(panel.dataset.url);
    if (!response.ok) throw new Error(response.statusText);
    const { status, stage, progress, reason } = await response.json();
    if (status !== panel.dataset.status) return location.reload();
    setText("stage", stage);
    setText("percent", `${Math.round(progress * 100)}%`);
    setText("reason", reason);
    document.getElementById("progress").value = progress;
    document.getElementById("reason").hidden = !reason;
  } catch {
    setText("stage", "The server does not answer. Still trying.");
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

setTimeout(poll, POLL_MILLISECONDS);
