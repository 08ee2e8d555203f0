function setTheme(isDark) {
  const toggle = document.getElementById("theme");
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  toggle.textContent = isDark ? "Light" : "Dark";
  toggle.onclick = () => setTheme(!isDark);
  timeline?.draw();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(prefersDark.matches);
setTheme(prefersDark.matches);

addHeadline();
addEfficiency();
addFindings();
addTimeline();
addConstructs();
if (Object.keys(sketch.stacks ?? {}).length) addFlame();
if (profile.samples) addSamples();
if (profile.counters) addCounters();
if (usedDevices.length) addDevices();
if (profile.process_list) addProcesses();
addThreads();
document.querySelector("footer").textContent = `Made by ompscope ${version}. Efficiency follows the model of BSC's TALP.`;
