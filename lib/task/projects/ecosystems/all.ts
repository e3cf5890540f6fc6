import type { Ecosystem } from '../ecosystem.ts';
import { go } from './go.ts';
import { java } from './java/java.ts';
import { node } from './node/node.ts';
import { python } from './python/python.ts';
import { ruby } from './ruby/ruby.ts';
import { rust } from './rust.ts';

/** Projects in one folder are set up and checked in this order. */
export const ECOSYSTEMS: Ecosystem[] = [node, python, go, rust, java, ruby];
