// Classifies a photo, or each frame of the camera that the engine has time for.
import { duration } from '../bars.js';
import { onFiles } from '../drop_zone.js';
import { find } from '../elements.js';
import { LazyModel } from '../lazy_model.js';
import { onProviderChange, placeOf } from '../provider.js';
import { Status, type Task } from '../status.js';
import { Camera } from './camera.js';
import { Classifier } from './classifier.js';
import { ResultView } from './result_view.js';

// The rate is that of so many answers.
const RECENT_FRAMES = 20;

export function startPicture(): void {
  const status = new Status('picture');
  const model = new LazyModel(Classifier.load);
  const view = new ResultView();
  const toggle = find('#camera-toggle', HTMLButtonElement);
  let last: (task: Task) => Promise<void>;
  let camera: Camera | undefined;

  function start(work: typeof last): void {
    view.hide();
    void status.run((last = work));
  }

  async function classifyPhoto(file: File, task: Task): Promise<void> {
    const image = await createImageBitmap(file).catch((cause: unknown) => {
      throw new Error(`${file.name} is no picture that this browser can read.`, { cause });
    });
    // A later photo may have been quicker to decode.
    task.signal.throwIfAborted();
    view.draw(image);
    view.show(view.photo);
    const classifier = await model.get(task);
    task.report('Looking');
    const begun = performance.now();
    const sighting = await classifier.classify(view.photo, task.signal);
    const time = duration(performance.now() - begun);
    task.report('');
    view.describe(sighting, `${time} ${placeOf(classifier.session)}`);
  }

  async function classifyLive(task: Task): Promise<void> {
    const own = (camera = new Camera(view.video, task.signal));
    toggle.textContent = 'Stop the camera';
    own.signal.addEventListener('abort', () => {
      camera = undefined;
      toggle.textContent = 'Use the camera';
      view.hide();
    });
    try {
      await own.open();
      own.signal.throwIfAborted();
      view.show(view.video);
      const classifier = await model.get(task);
      const rate = rateMeter();
      await own.watch(async () => {
        const sighting = await classifier.classify(view.video, own.signal);
        view.describe(sighting, `${rate()} frames a second ${placeOf(classifier.session)}`);
      });
    } finally {
      own.close();
    }
  }

  onFiles(
    'picture',
    ([file]) => start((task) => classifyPhoto(file, task)),
    (error) => start(() => Promise.reject(error)),
  );
  toggle.addEventListener('click', () => (camera ? status.stop() : start(classifyLive)));
  onProviderChange(() => view.isVisible && start(last));
  // The camera does not stay on behind another tab.
  find('[role=tablist]', HTMLElement).addEventListener('click', () => {
    if (camera && !toggle.checkVisibility()) status.stop();
  });
}

/** Makes a function that says how many times a second it has been called of late. */
function rateMeter(): () => string {
  let times = [performance.now()];
  return () => {
    const now = performance.now();
    const rate = (1000 * times.length) / (now - times[0]);
    times = [...times, now].slice(-RECENT_FRAMES);
    return rate.toFixed(rate < 10 ? 1 : 0);
  };
}
