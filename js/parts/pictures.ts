// What turns a Picture into a tensor on the CPU.

export { CpuConversion } from '../pictures/cpu_conversion.js';
