/** AppArmor takes the pipes from a snap that another snap starts, so the client succeeds and prints nothing. */
export const SILENT_SNAP = {
  problem: 'its client printed nothing, as a snap does when it is started from another snap',
  fix: "use a Node.js that is not a snap, in a terminal that is not a snap's, such as VS Code's",
};
