import { parentPort } from 'node:worker_threads';
import { type ReadRequest, read } from './read.ts';

parentPort?.on('message', (reading: ReadRequest) => parentPort?.postMessage(read(reading)));
parentPort?.postMessage('ready');
