// What browsers have and TypeScript 4.8 does not know of.
declare class DecompressionStream extends TransformStream {
  constructor(format: string);
}
