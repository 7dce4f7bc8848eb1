// The start of every page. Its own script has drawPage().
/* global drawPage, followWithTooltip, html, present */

function showPage({ version, recording }, content) {
	document.querySelector("main").replaceChildren(...present([content,
		html("footer", {}, `Made by lprof ${version}`,
			recording && recording.command && [" from ", html("code", {}, recording.command)])]));
}

{
	const data = JSON.parse(document.getElementById("data").textContent);

	followWithTooltip();
	showPage(data, drawPage(data));
}
