// Shows what is known of a model before it runs.
import { element } from '../elements.js';
import { explanationView } from './graph_view.js';
import type { LoadedModel } from './loading.js';
import { declaredType } from './sizes.js';
import { foldedList, valueHeading } from './views.js';

const OUTPUTS_SHOWN = 3;

export function modelView({ session, explanation }: LoadedModel): HTMLElement[] {
  const outputs = session.outputMetadata.map((output) =>
    element('li', {}, valueHeading(output.name, declaredType(output))),
  );
  return [
    element('h3', {}, 'The outputs that the model declares'),
    foldedList(outputs, OUTPUTS_SHOWN, 'outputs'),
    ...explanationView(explanation),
  ];
}
