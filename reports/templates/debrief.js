// The page reads without this. It only plays a moment when its link is followed.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#moment-"]');
  const sound = link && document.querySelector(link.hash + " audio");
  if (sound) {
    document.querySelectorAll("audio").forEach((other) => other.pause());
    sound.currentTime = 0;
    sound.play().catch(() => {});
  }
});
