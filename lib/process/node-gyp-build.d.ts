declare module "node-gyp-build" {
  const nodeGypBuild: { path(packageRoot: string): string };
  export default nodeGypBuild;
}
