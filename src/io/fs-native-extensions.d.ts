// The part of this package that is used. It ships no types.
declare module "fs-native-extensions" {
  export function tryLock(fd: number): boolean;
}
