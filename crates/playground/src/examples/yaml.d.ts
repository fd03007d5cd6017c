/** `vite.config.ts` turns YAML into data when the page is built. */
declare module "*.yaml" {
  const data: unknown;
  export default data;
}
