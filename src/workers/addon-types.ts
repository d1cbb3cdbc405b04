/** What the native addons export. native/binding/ is the other side of this file. */

/** CUNFFT's options that native code acts on. */
export interface EngineOptions {
  MEASURED_TIMES: boolean;
  DEBUG: boolean;
  PRINT_CONFIG: boolean;
  THREAD_DIM: number;
  THREAD_DIM_X: number;
  THREAD_DIM_Y: number;
  MAX_NUM_THREADS: number;
  MAX_BLOCK_DIM_X: number;
  MAX_BLOCK_DIM_Y: number;
  MAX_BLOCK_DIM_Z: number;
  MAX_GRID_DIM_X: number;
  MAX_GRID_DIM_Y: number;
  MAX_GRID_DIM_Z: number;
}

/** All of CUNFFT's options. The worker applies the ones that `EngineOptions` lacks. */
export interface CunfftOptions extends EngineOptions {
  CUT_OFF: number;
  COM_FG_PSI: boolean;
  /** Null when unset: the data's type then picks the precision. */
  CUNFFT_DOUBLE_PRECISION: boolean | null;
  LARGE_INPUT: boolean;
  MILLI_SEC: boolean;
}

export interface DeviceInfo {
  index: number;
  name: string;
  memoryBytes: number;
  /** Multiprocessors of a GPU, or usable cores of a CPU. */
  processors: number;
  /** Such as `sm_90` or `AVX2`. */
  architecture: string;
  /** Such as `maxThreadsPerBlock`; empty on the CPU. */
  limits: Record<string, number>;
}

export interface EngineConfig {
  device: number;
  options: EngineOptions;
  /** Host threads; every usable core by default. */
  threads?: number;
  /** The most memory that jobs and the cache may hold together; most of the device's by default. */
  memoryBytes?: number;
  /** The share of `memoryBytes` that cached plans may keep; a quarter by default. */
  cacheBytes?: number;
  /** False takes the FMA kernels even on a card with tensor cores. */
  tensorCores?: boolean;
}

/** An array's bytes inside a file. */
export interface ArrayFile {
  path: string;
  offset: number;
  /** NumPy's type string, such as `<f8`, `>c8` or `|u1`. */
  descr: string;
  shape: number[];
  fortranOrder: boolean;
}

/** The engine writes little-endian, C-order values into this existing file from `offset` on. It does not sync. */
export interface OutputFile {
  path: string;
  offset: number;
}

export type Precision = 'single' | 'double';

export interface GaussianWindow {
  cutOff: number;
  fastGaussian: boolean;
  oversampling: number;
}

/** A job whose shapes are already checked and whose defaults are filled in. */
export interface TransformRequest {
  operation: 'forward' | 'adjoint';
  /** Its length is d, and M is the size of `nodes` over d. */
  modes: number[];
  /** The product of the leading axes. */
  batch: number;
  inputs: { nodes: ArrayFile; coefficients?: ArrayFile; samples?: ArrayFile; weights?: ArrayFile };
  outputs: { coefficients?: OutputFile; samples?: OutputFile };
  /** Names immutable nodes for the plan cache. Left out, their sorted form is not kept. */
  nodesId?: string;
  precision: Precision;
  /** Exactly one of `tolerance` and `window`, unless `method` is `direct`. */
  tolerance?: number;
  window?: GaussianWindow;
  /** Left out: cycles, and a node beyond ±0.501 is refused. */
  units?: 'cycles' | 'radians' | 'pixels';
  /** In place of `units`: the length of each axis's period. */
  period?: number[];
  sign: 1 | -1;
  modeOrder: 'centered' | 'fft';
  method: 'fast' | 'direct';
  /** How many outputs to check against the exact sum. */
  verify?: number;
}

export interface Type3Request
  extends Pick<TransformRequest, 'batch' | 'precision' | 'tolerance' | 'sign' | 'method' | 'verify'> {
  operation: 'type3';
  dimensions: number;
  inputs: { nodes: ArrayFile; samples: ArrayFile; targets: ArrayFile };
  outputs: { values: OutputFile };
  units: 'cycles' | 'radians';
}

export interface DensityRequest extends Pick<TransformRequest, 'modes' | 'precision' | 'units' | 'period'> {
  operation: 'density';
  inputs: { nodes: ArrayFile };
  outputs: { weights: OutputFile };
  iterations: number;
}

export interface InverseRequest
  extends Omit<TransformRequest, 'operation' | 'inputs' | 'outputs' | 'window' | 'verify'> {
  operation: 'inverse';
  /** `batch` leaves out the coils, whose number is the size of `sensitivities` over that of the modes. */
  inputs: { nodes: ArrayFile; samples: ArrayFile; weights?: ArrayFile; sensitivities?: ArrayFile };
  outputs: { coefficients: OutputFile; residuals?: OutputFile };
  iterations: number;
  regularization: number;
  residual?: number;
}

export interface FrequencyGrid {
  start: number;
  step: number;
  count: number;
}

export interface PeriodogramRequest extends Pick<TransformRequest, 'precision' | 'tolerance' | 'method'> {
  operation: 'periodogram';
  inputs: { times: ArrayFile; values: ArrayFile; errors?: ArrayFile; offsets?: ArrayFile };
  /** Without any, the job only works out `report.frequencies`. */
  outputs: { peaks?: OutputFile; power?: OutputFile; failures?: OutputFile };
  frequencies: FrequencyGrid | { max: number };
  normalization: 'standard' | 'model' | 'log' | 'psd';
  peaks: number;
}

export type EngineRequest = TransformRequest | Type3Request | DensityRequest | InverseRequest | PeriodogramRequest;

export type EngineStep = 'load' | 'plan' | 'copyIn' | 'sort' | 'rollOff' | 'fft' | 'convolution' | 'copyOut' | 'store';

export interface Launch {
  kernel: string;
  grid: [number, number, number];
  block: [number, number, number];
  sharedBytes: number;
  /** With DEBUG, which waits for each launch: the time of all launches of this shape. */
  ms?: number;
}

/** What the planner chose. The exact sum has no window, grid or kernel. */
export interface PlanSettings {
  method: 'fast' | 'direct';
  arithmetic: Precision;
  window?: { kind: 'least-squares' | 'gaussian'; width: number; oversampling: number };
  grid?: number[];
  kernel?: string;
  /** Whether the sorted nodes came from the cache. */
  cached: boolean;
  /** How many pieces the job was cut into to fit in memory. */
  parts: number;
  /** For `inverse`: whether the steps ran as a convolution, without the nodes. */
  toeplitz?: boolean;
  /** For `inverse`: the one that it aimed at. */
  residual?: number;
  /** With PRINT_CONFIG, each distinct launch. */
  launches?: Launch[];
}

export interface EngineResult {
  settings: PlanSettings;
  /** In ms; empty without MEASURED_TIMES. */
  timings: Partial<Record<EngineStep, number>>;
  report: {
    measuredError?: number;
    residuals?: number[];
    steps?: number;
    converged?: boolean;
    frequencies?: FrequencyGrid;
    curveErrors?: { curve: number; code: string; detail: string }[];
    failedCurves?: number;
    edgePeaks?: { curve: number; peak: number }[];
  };
  /** The most memory that the engine and its twin held during the job, inputs and outputs included. */
  peakBytes: number;
  /** The time between its transfers, without waits for a twin; absent without MEASURED_TIMES. */
  computeMs?: number;
}

/** Medians with the data already on the device. For the solvers both are the whole job less its transfers. */
export interface BenchmarkResult extends EngineResult {
  executeMs: number;
  withNodesMs: number;
}

export interface EngineStats {
  memoryBytes: number;
  usedBytes: number;
  cacheBytes: number;
  cacheHits: number;
  cacheMisses: number;
}

export type EngineErrorCode =
  | 'invalid_input'
  | 'non_finite_input'
  | 'node_out_of_range'
  | 'tolerance_unreachable'
  | 'result_overflow'
  | 'out_of_memory'
  | 'canceled'
  | 'io_error'
  | 'disk_full'
  /** The device's state is lost: the process must be replaced. */
  | 'device_error'
  | 'internal_error';

/** The message is fit for a caller: it names the field, the index, what was expected and what came. */
export interface EngineError extends Error {
  code: EngineErrorCode;
  /** Such as `inputs.nodes` or `tolerance`. */
  field?: string;
}

/** Runs one job at a time, in call order, on a thread of its own. Promises reject with an `EngineError`. */
export interface Engine {
  run(request: EngineRequest, onProgress?: (done: number, total: number) => void): Promise<EngineResult>;
  /** Runs the job as `run` does, then times it `repeats` times, reading and writing in the caller's order. */
  benchmark(request: EngineRequest, repeats: number): Promise<BenchmarkResult>;
  /** Stops the jobs that were already handed over, at their next step. */
  cancel(): void;
  stats(): EngineStats;
  /** Cancels, waits for the engine's thread and frees the device. */
  close(): void;
}

/** build/cpu/nfft_cpu.node or build/cuda/nfft_cuda.node. */
export interface Addon {
  backend: 'cpu' | 'cuda';
  /** The CMake options that it was built with. */
  defaults: CunfftOptions;
  /** Such as `toolkit`, `driver`, `architectures` and `cufft`; or `fftw` and `highway`. */
  versions(): Record<string, string>;
  /** In order of preference. Throws the driver's own error when there is none. */
  devices(): DeviceInfo[];
  /** Given an engine, the new one shares its device, memory and cache. Each copies while the other computes. */
  Engine: new (
    configOrTwin: EngineConfig | Engine,
  ) => Engine;
}
