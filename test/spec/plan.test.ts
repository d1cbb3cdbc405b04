import { describe, expect, test } from 'vitest';
import { defaultLimits } from '../../src/spec/limits.js';
import { standardDefaults } from '../../src/spec/operation.js';
import { parseSpec, planJob } from '../../src/spec/spec.js';

const real = (...shape: number[]) => ({ descr: '<f8', shape, fortranOrder: false });
const typed = (descr: string, ...shape: number[]) => ({ ...real(...shape), descr });
const adjoint = { operation: 'adjoint', modes: [8, 6] };
const forward = { operation: 'forward' };
const inputs = { nodes: real(10, 2), samples: real(10) };

function plan(spec: object, arrays: object = inputs, defaults = {}) {
  return planJob(parseSpec(spec), arrays as never, { ...standardDefaults, ...defaults }, defaultLimits);
}

describe('shapes', () => {
  test.each([
    [adjoint, { nodes: real(10, 2), samples: real(3, 4, 10) }, [3, 4, 8, 6], 12],
    [adjoint, { nodes: real(5, 7, 2), samples: real(3, 5, 7), weights: real(5, 7) }, [3, 8, 6], 3],
    [adjoint, { nodes: real(0, 2), samples: real(0) }, [8, 6], 1],
    [forward, { nodes: real(10), coefficients: real(3, 8) }, [3, 10], 3],
    [forward, { nodes: real(10, 1), coefficients: real(8) }, [10], 1],
    [forward, { nodes: real(5, 7, 3), coefficients: real(2, 4, 1, 9) }, [2, 5, 7], 2],
  ])('output %#', (spec, arrays, shape, batch) => {
    const { outputs, request } = plan(spec, arrays);
    expect(Object.values(outputs)[0].shape).toEqual(shape);
    expect(request).toMatchObject({ batch });
  });

  test.each([
    [adjoint, { ...inputs, nodes: real(2, 10) }, /^inputs.nodes: .*last axis, got the shape \(2, 10\)/],
    [adjoint, { ...inputs, nodes: real() }, /^inputs.nodes: /],
    [adjoint, { ...inputs, nodes: real(10, 3) }, /^modes: expected 3 sizes.*got 2/],
    [adjoint, { ...inputs, nodes: typed('<c16', 10, 2) }, /^inputs.nodes: expected real numbers, got complex128/],
    [adjoint, { ...inputs, samples: real(10, 3) }, /^inputs.samples: .*ends in \(10,\).*\(10, 3\)/],
    [adjoint, { ...inputs, samples: real(0, 10) }, /^inputs.samples: .*at least one item/],
    [adjoint, { ...inputs, weights: real(1, 10) }, /^inputs.weights: expected \(10,\)/],
    [adjoint, { nodes: real(10, 2) }, /^inputs.samples: adjoint requires it/],
    [forward, inputs, /^inputs.samples: not an input of forward/],
    [forward, { nodes: real(10, 2), coefficients: real(8) }, /^inputs.coefficients: /],
    [forward, { nodes: real(10, 2), coefficients: real(8, 0) }, /^inputs.coefficients: /],
    [{ ...forward, modes: [6, 8] }, { nodes: real(10, 2), coefficients: real(8, 6) }, /ends in \(6, 8\)/],
  ])('refusal %#', (spec, arrays, message) => {
    expect(() => plan(spec, arrays)).toThrow(message);
  });
});

describe('coils and items', () => {
  const [maps, image] = [real(3, 8, 6), real(5, 8, 6)];
  const scan = { nodes: real(5, 10, 2), samples: real(5, 3, 10), weights: real(5, 10), sensitivities: maps };
  const frames = { nodes: scan.nodes, sensitivities: maps, coefficients: image };
  const inverse = { operation: 'inverse', perItem: true };

  test.each([
    [{ ...forward, perItem: true }, frames, [5, 3, 10]],
    [forward, frames, [5, 3, 5, 10]],
    [{ ...forward, perItem: true }, { nodes: real(5, 10), coefficients: real(5, 2, 8) }, [5, 2, 10]],
    [{ operation: 'adjoint', perItem: true }, { ...scan, sensitivities: real(5, 3, 8, 6) }, [5, 8, 6]],
    [{ operation: 'normal', perItem: true }, frames, [5, 8, 6]],
    [{ ...inverse, regularization: 1 }, { ...scan, initial: image, prior: image }, [5, 8, 6]],
    [{ operation: 'density', modes: [8, 6], perItem: true }, { nodes: real(5, 4, 7, 2) }, [5, 4, 7]],
  ])('output %#', (spec, arrays, shape) => {
    expect(Object.values(plan(spec, arrays).outputs)[0].shape).toEqual(shape);
  });

  test.each([
    [{ samples: real(4, 3, 10) }, /^inputs.samples: .*the items of inputs.nodes.*axis 0 has 4 in place of 5/],
    [{ samples: real(5, 2, 10) }, /^inputs.samples: .*the coils of inputs.sensitivities.*axis 1 has 2 in place of 3/],
    [{ samples: real(3, 10) }, /^inputs.samples: .*starts with \(5,\)/],
    [{ weights: real(10) }, /^inputs.weights: expected \(5, 10\), to match the items/],
    [{ sensitivities: real(4, 3, 8, 6) }, /^inputs.sensitivities: .*axis 0 has 4 in place of 5/],
    [{ sensitivities: real(8, 6) }, /^inputs.sensitivities: expected one axis of coils/],
    [{ initial: real(5, 8, 7) }, /^inputs.initial: .*axis 2 has 7 in place of 6/],
    [{ prior: real(8, 6) }, /^inputs.prior: expected \(5, 8, 6\), to match the batch/],
    [{ prior: image }, /^regularization: inputs.prior requires it/],
    [{ nodes: real(10) }, /^inputs.nodes: .*`perItem`/],
    [{ nodes: real(0, 10, 2) }, /^inputs.nodes: .*at least one item/],
  ])('refusal %#', (changed, message) => {
    expect(() => plan(inverse, { ...scan, ...changed })).toThrow(message);
  });
});

describe('fields', () => {
  test.each([
    [{ tolerence: 1 }, /^tolerence: unknown field; expected one of .*tolerance/],
    [{ tolerance: null }, /^tolerance: expected a finite number, got null/],
    [{ tolerance: '1e-6' }, /^tolerance: expected a finite number, got "1e-6"/],
    [{ tolerance: 0.5 }, /^tolerance: expected a number <= 0.1, got 0.5/],
    [{ tolerance: 1e-14 }, /^tolerance: expected at least 1e-13, the floor in double precision, got 1e-14/],
    [{ tolerance: 1e-8, precision: 'single' }, /^tolerance: expected at least 1e-7/],
    [{ period: 0 }, /^period: expected a number >= 1e-100, got 0/],
    [{ period: [1, -2] }, /^period\[1\]: expected a number >= 1e-100, got -2/],
    [{ period: [1, 2, 3] }, /^period: expected a number, or 2 of them/],
    [{ period: 2, units: 'cycles' }, /^period: expected `period` or `units`, got both/],
    [{ operation: 'backward' }, /^operation: expected one of "forward", "adjoint"/],
    [{ modes: undefined }, /^modes: is required/],
    [{ modes: [8, 0] }, /^modes\[1\]: expected a number >= 1, got 0/],
    [{ modes: [2 ** 20, 2 ** 20] }, /^outputs.coefficients: these modes.*NFFT_MAX_ARRAY_BYTES/],
    [{ window: { kind: 'gaussian', cutOff: 17 } }, /^window.cutOff: /],
    [{ window: { kind: 'gaussian', oversampling: 1.2 } }, /^window.oversampling: /],
    [{ window: { kind: 'gaussian' }, tolerance: 1e-3 }, /^window: .*got both/],
    [{ window: { kind: 'gaussian' }, method: 'direct' }, /^window: /],
    [{ inputs: { nodes: { shape: [2, 2], real: [1, 2, 3] } } }, /^inputs.nodes.real: expected 4 values/],
    [{ inputs: { nodes: { shape: [2], real: [1, 'x'] } } }, /^inputs.nodes.real\[1\]: expected a finite number/],
    [{ inputs: { nodes: { shape: [2] } } }, /^inputs.nodes.real: is required/],
    [{ inputs: { nodes: { id: 'a', extra: 1 } } }, /^inputs.nodes.extra: unknown field/],
    [{ inputs: { nodes: [1, 2] } }, /^inputs.nodes: expected an object, got a list of 2/],
  ])('refusal of %j', (fields, message) => {
    expect(() => plan({ ...adjoint, ...fields })).toThrow(message);
  });

  test('exact sums are limited, whichever field asks for them', () => {
    const large = { nodes: real(1e8, 2), samples: real(1e8) };
    const spec = { ...adjoint, modes: [1000, 1000] };
    expect(() => plan({ ...spec, method: 'direct' }, large)).toThrow(/^method: the exact sum has 1.00e\+14 terms/);
    expect(() => plan({ ...spec, verify: 1e5 }, large)).toThrow(/^verify: /);
    expect(plan({ ...spec, verify: 100 }, large).request).toMatchObject({ verify: 100 });
  });
});

describe('defaults', () => {
  test.each([
    ['<c8', {}, null, 'single', 1e-5],
    ['>f2', {}, null, 'single', 1e-5],
    ['<i2', {}, null, 'double', 1e-6],
    ['<c8', { precision: 'double' }, false, 'double', 1e-6],
    ['<c8', {}, true, 'double', 1e-6],
    ['<c16', {}, false, 'single', 1e-5],
    ['<c16', { tolerance: 1e-10 }, false, 'double', 1e-10],
  ])(
    'data %s with %j and CUNFFT_DOUBLE_PRECISION %s',
    (descr, fields, CUNFFT_DOUBLE_PRECISION, precision, tolerance) => {
      const arrays = { nodes: typed('<f4', 10, 2), samples: typed(descr, 10) };
      expect(plan({ ...adjoint, ...fields }, arrays, { CUNFFT_DOUBLE_PRECISION }).request).toMatchObject({
        precision,
        tolerance,
      });
    },
  );

  test('LARGE_INPUT off refuses 2^31 elements', () => {
    const spec = { ...adjoint, modes: [2 ** 16, 2 ** 15] };
    expect(plan(spec).outputs.coefficients.shape).toEqual(spec.modes);
    expect(() => plan(spec, inputs, { LARGE_INPUT: false })).toThrow(/LARGE_INPUT is off/);
  });
});
