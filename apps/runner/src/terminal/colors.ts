import picocolors from "picocolors";

// By itself picocolors also colours piped output whenever CI is set.
const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : process.stdout.isTTY === true && TERM !== "dumb";

export const colors = picocolors.createColors(wanted && !NO_COLOR);
