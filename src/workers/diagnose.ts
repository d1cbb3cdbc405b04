/** Tries one addon from loading to a right answer, and says where it stops. */
import type { Backend } from '../spec/resources.js';
import { loadAddon } from './addon.js';
import type { Addon, DeviceInfo } from './addon-types.js';
import { selfTest } from './self-test.js';

export interface DeviceDiagnosis extends DeviceInfo {
  /** Absent when the self-test passed. */
  error?: string;
}

export interface Diagnosis {
  versions: Record<string, string>;
  /** In order of preference. */
  devices: DeviceDiagnosis[];
  failure?: { step: 'load' | 'devices'; error: string };
}

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

async function testDevice(addon: Addon, device: DeviceInfo): Promise<DeviceDiagnosis> {
  try {
    const engine = new addon.Engine({ device: device.index, options: addon.defaults });
    await selfTest(engine).finally(() => engine.close());
    return device;
  } catch (error) {
    return { ...device, error: messageOf(error) };
  }
}

export async function diagnose(backend: Backend, root: string): Promise<Diagnosis> {
  const diagnosis: Diagnosis = { versions: {}, devices: [] };
  let step: 'load' | 'devices' = 'load';
  try {
    const addon = loadAddon(backend, root);
    step = 'devices';
    diagnosis.versions = addon.versions();
    for (const device of addon.devices()) diagnosis.devices.push(await testDevice(addon, device));
  } catch (error) {
    diagnosis.failure = { step, error: messageOf(error) };
  }
  return diagnosis;
}
