// Horizontal bar charts, and the figures beside them.
import { element } from './elements.js';

export interface Bar {
  label: string;
  /** Of the full width, from 0 to 1. */
  share: number;
  figure: string;
}

/** One bar made of `shares` laid end to end. */
export function track(...shares: number[]): HTMLElement {
  const parts = shares.map((share) => {
    const part = element('div', {});
    part.style.width = `${100 * Math.max(0, share)}%`;
    return part;
  });
  return element('div', { className: 'track' }, ...parts);
}

/** The children of an element of class `bars`. */
export function barRows(bars: Bar[]): HTMLElement[] {
  return bars.flatMap(({ label, share, figure }) => [
    element('span', { className: 'label', title: label }, label),
    track(share),
    element('span', { className: 'figure' }, figure),
  ]);
}

export function probabilityBar(label: string, probability: number): Bar {
  return { label, share: probability, figure: `${(100 * probability).toFixed(1)}%` };
}

/** A chart of times, scaled to the longest. */
export function timeChart(times: [label: string, milliseconds: number][]): HTMLElement {
  const longest = Math.max(...times.map(([, time]) => time)) || 1;
  const bars = times.map(([label, time]) => ({
    label,
    share: time / longest,
    figure: duration(time),
  }));
  return element('div', { className: 'bars' }, ...barRows(bars));
}

export function duration(milliseconds: number): string {
  return `${milliseconds.toFixed(milliseconds < 10 ? 2 : 0)} ms`;
}
