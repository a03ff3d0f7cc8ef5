import type { Operator } from "tabquery";

/** An operator and all below it, inputs first. */
export const operatorsOf = (operator: Operator): Operator[] => [...operator.inputs.flatMap(operatorsOf), operator];
