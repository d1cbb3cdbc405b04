export { EngineGroup as EngineLine } from './engine-group.js';
