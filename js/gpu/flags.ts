/** WebGPU's constants, which are no globals in Node. */

const MAP_READ = 0x01;
export const COPY_SRC = 0x04;
export const COPY_DST = 0x08;
const UNIFORM = 0x40;
const STORAGE = 0x80;
const QUERY_RESOLVE = 0x200;

export const Usage = {
  storage: STORAGE | COPY_SRC | COPY_DST,
  uniform: UNIFORM | COPY_DST,
  staging: MAP_READ | COPY_DST,
  timestamps: QUERY_RESOLVE | COPY_SRC,
} as const;

/** A texture's COPY_SRC, COPY_DST and RENDER_ATTACHMENT, which a copy from a bitmap needs. */
export const FRAME_TEXTURE = 0x01 | 0x02 | 0x10;

export const MAP_FOR_READING = 0x01;
export const COMPUTE_STAGE = 0x04;
