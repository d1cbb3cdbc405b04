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
